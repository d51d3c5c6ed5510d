"""The word lists behind the tests of a claim. English is the fullest, by far."""

# What a fact's sentence needs to be a sentence, and the names of the slots that values fill. They
# tell nothing of anyone by themselves. Those that can mislead are also in RELATIONS.
FRAMING = """
    user assistant name called known live reside based work employed employer like love enjoy prefer
    preference favorite favourite want plan intend hope consider use own say tell ask mention state
    request instruct recommend suggest promise commit agree offer advise decide discuss explain talk
    dislike avoid follow eat drink go get take make keep need now current currently recently new
    always never longer usually former formerly previously one year old age home city town country
    place location job role occupation profession company team project diet food language pet car
    hobby answer person people"""

# Each line is one meaning.
SYNONYMS = """
    mother mom mum mommy mummy mama|father dad daddy papa|grandmother grandma granny
    |grandfather grandpa|child kid|colleague coworker|neighbor neighbour|roommate flatmate housemate
    |boss manager|buy purchase|start begin|move relocate|answer reply respond response|bicycle bike
    |film movie|apartment flat|holiday vacation|color colour|allergy allergic|short brief concise
    |2 two|3 three|4 four|5 five|6 six|7 seven|8 eight|9 nine|10 ten|11 eleven|12 twelve"""

_LIKING = r"""lik|lov|enjoy|prefer|favou?r|fan\b|fond|ador|into\b|keen|passion|hobby|obsess|best
    |great|fun\b|amazing|awesome|delicious|go-to|enough"""

# What a claim may say of a value, and what the clause must then say, as the starts of words.
RELATIONS = {
    r"li(?:ves?|ving)\ (?:in|at|on|near)|resid|based\ in|home": r"""li[vf]|resid|based|home|mov
        |relocat|settl|stay|rent|flat|apartment|house|address|(?:I.?m|I\ am|we.re|we\ are)
        \ (?:\w+\ )?(?:in|from)\b|here\ in""",
    r"work(?:s|ing)?\ (?:at|for|as)|employ": r"""work|job|employ|join|hir|start|role|position|career
        |quit|left|switch|mov|contract|company|boss|teach|(?:I.?m|I\ am|I.ve\ been|I\ was|as)
        \ (?:\w+\ )?(?:an?|at|with|the)\b""",
    r"likes|loves|enjoys|favou?rite": _LIKING,
    r"prefers": rf"{_LIKING}|rather|always|usually|only|us(?:e|ing)\b|want|need|please|stick",
    r"eats": rf"{_LIKING}|eat|ate\b|ha(?:ve|d)\b|cook|food|meal|diet|breakfast|lunch|dinner|snack",
    r"owns": r"own|ha(?:ve|s|d)\b|ve\b|my\b|our\b|got|bought|adopt|keep|driv",
}

PEOPLE = """
    sister brother sibling twin mother father mom mum dad parent wife husband spouse partner fiance
    fiancee fiancé fiancée girlfriend boyfriend ex son daughter child children kid baby toddler
    friend buddy mate colleague coworker teammate classmate boss manager neighbor neighbour roommate
    flatmate housemate landlord landlady tenant cousin aunt uncle niece nephew grandmother
    grandfather grandma grandpa granny grandparent grandson granddaughter stepmother stepfather
    stepson stepdaughter client customer patient student teacher tutor coach mentor doctor dentist
    therapist lawyer guest dog cat puppy kitten"""

# German, Dutch, Spanish, Portuguese, French, Italian, Polish, Russian, Chinese, Japanese, Korean.
OTHER_PEOPLE = """
    schwester bruder mutter vater frau mann sohn tochter freund freundin eltern zus broer moeder
    hermana hermano madre padre esposa esposo marido mujer hijo hija amigo amiga irmã irmão mãe pai
    filho filha sœur soeur frère mère père femme mari fils fille ami amie sorella fratello moglie
    marito figlio figlia amico amica siostra brat matka żona mąż сестра брат мама мать папа отец
    жена муж сын дочь друг подруга"""
UNSPACED_PEOPLE = """
    姐姐 妹妹 哥哥 弟弟 妈妈 爸爸 妻子 丈夫 儿子 女儿 朋友 同事 息子 友達 姉 妹 兄 弟 母 父 妻 夫 娘
    언니 누나 오빠 동생 엄마 아빠 아내 남편 친구"""
OTHER_USERS = r"""\b(?:(?:be)?nutzer|gebruiker|usu[aá]ri|utilizador|utilisat|utente|użytkowni
    |användar|kullan\u0131c|пользовател|المستخدم)\w*
    |用户|用戶|使用者|ユーザー?[はがの]?|사용자[는가의]?"""
OTHER_DENIALS = r"""\b(?:nicht|kein\w*|nie|niet|geen|nunca|não|jamais|pas|non|не|нет|никогда|안)\b
    |[不没]"""
OTHER_FUNCTION_WORDS = """
    der die das ein eine einen ist hat bei im de het een el la los las un una es en tiene o os um
    uma na em tem le les l une est il lo ha в на"""
