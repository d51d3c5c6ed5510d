"""English word lists that the tokenizer needs."""

FUNCTION_WORDS = frozenset(
    """
    a about above after again all also am an and any are as at be because been before being below
    between both but by can could did do does doing down during each few for from further had has
    have having he her here hers herself him himself his how i if in into is it its itself just may
    me might more most must my myself no nor not of off on once only or other our ours ourselves out
    over own same shall she should so some such than that the their theirs them themselves then
    there these they this those through to too under until up us very was we were what when where
    which while who whom whose why will with would you your yours yourself yourselves
    """.split()
)

# Function words that are also names. Each is a name unless a word of NOT_AFTER_A_NAME follows.
ALSO_NAMES = frozenset({"Will", "May", "US", "IT", "WHO"})
NOT_AFTER_A_NAME = frozenset(
    "i you he she it we they the this that there these those my your our be do have not".split()
)

# Words, names and abbreviations of English text that are small words in some other language.
ALSO_FOREIGN = frozenset(
    """
    accord ad ada agora ai aide aka al ale algo ali allen als ama ana apa ara ari ate aux bald ban
    bat bem ben bent bet bin bio bis bo boa bom bon bone bra cad cam cand cao care cat chao chi cho
    chose chung ci co com come comment con cos cu cum dag dal dan dank dar day dei del dele dell
    della dem den des det die dies dig dime din dir dis dit doe door dos dove ed ella elle em eng
    ens era est eta favor fran fur gab genial go god gut ha hade hallo halo ham han hans hast hat
    hay heel hem hi hoe hon hos im ima imam ins io jake jest jo jos kia kiel kim la las legal lei li
    llama lo logo lor los ma mach mal man mana mane mange mans mar mas med meg mei men met mia mika
    mille min mina mine minh mit mitt molt mon mul muss na nam nas nay nee nell nil nit no non num
    nun ok oli op os oss pa par para pardon parfait pas per perfect pie plus por pot pour pre presto
    prima pro proc quant quanta rang rat roi sa sag salve sam sans sao sauce se sed see seg sem sen
    seo ser ses sim sin ska soc son sous soy sta sum super sur tack tai tak tal tam te ted ten till
    todo toll ton top tot tout tu ty uber um uma un uno ur ut vale van var vet via vid vil vis von
    war ware wat wil ya yang yo zen
    """.split()
)

# A stemmer cannot join these, and a question ("did she buy") rarely shares its answer's tense.
# Forms that are common words of their own (left, saw, rose, bit) are left out.
_IRREGULAR = """
    become became|begin began begun|bite bitten|blow blew blown|break broke broken|bring brought
    |build built|buy bought|catch caught|child children|choose chose chosen|come came|deal dealt
    |dig dug|draw drew drawn|dream dreamt|drink drank drunk|drive drove driven|eat ate eaten
    |fall fell fallen|feed fed|feel felt|fight fought|find found|fly flew flown|foot feet
    |forget forgot forgotten|forgive forgave forgiven|freeze froze frozen|get got gotten
    |give gave given|go went gone goes|grow grew grown|hang hung|hear heard|hide hid hidden
    |hold held|keep kept|knife knives|know knew known|lead led|learn learnt|lend lent|lose lost
    |make made|man men|mean meant|meet met|mouse mice|overcome overcame|pay paid|ride rode ridden
    |run ran|say said|see seen|seek sought|sell sold|send sent|shake shook shaken|shelf shelves
    |shoot shot|show shown|sing sang sung|sleep slept|speak spoke spoken|spend spent|stand stood
    |steal stole stolen|swim swam swum|take took taken|teach taught|tell told|think thought
    |throw threw thrown|tooth teeth|understand understood|wake woke woken|wear wore worn
    |wife wives|win won|woman women|write wrote written
"""
BASE_FORMS = {
    form: base for base, *forms in map(str.split, _IRREGULAR.split("|")) for form in forms
}
