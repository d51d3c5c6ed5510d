"""The words by which a turn shows what it is doing. Each pattern is for text in lower case.

English is listed most fully, then German, Spanish, Russian and Chinese, and then French,
Portuguese, Italian and Japanese. In others a turn is judged by its length, layout and punctuation.
"""

# ruff: noqa: RUF001
import re

UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"


def _any_of(phrases: str) -> str:
    """Each is set off by spaces, and has underscores for its own."""
    choices = "|".join(sorted(phrases.split(), key=len, reverse=True)).replace("_", r"\s")
    return rf"(?<![^\W{UNSPACED}])(?:{choices})(?![^\W{UNSPACED}])"


QUESTION_MARK = re.compile("[?？؟]")
ENDS_IN_QUESTION = re.compile("[?？؟][\"')\\]*_]*$")

_COURTESY = """
    thanks? thank_you thx ty cheers appreciated? bye goodbye good_night good_morning see_you hi
    hello hey how_are_you lol haha danke dank dankeschön tschüss hallo gracias adiós hola merci
    au_revoir bonjour salut obrigad[oa] tchau olá grazie ciao bedankt dziękuję teşekkürler
    спасибо благодарю пока привет дякую شكرا شكرًا תודה धन्यवाद शुक्रिया 谢谢 多谢 感谢 再见 你好
    ありがとう(?:ございま(?:す|した))? こんにちは 감사합니다 고마워요?
    bis_(?:später|morgen|bald|dann) gute[n]?_(?:morgen|tag|abend|nacht) wie_geht(?:'?s|_es_dir)
    hasta_(?:luego|mañana|pronto) buen[oa]s_(?:días|tardes|noches) chao qué_tal
    до_(?:завтра|свидания|встречи) здравствуйте добр(?:ое_утро|ый_день|ый_вечер) спокойной_ночи
    как_дела 明天见 晚安 早上好 拜拜 辛苦了
    """
_YES = """
    yes yeah yep sure please do_it go_ahead ja bitte gerne sí si claro por_favor oui sim sì да
    давай 是的 可以 はい 네
    """
_OK = """ok okay alright sounds_good alles_klar vale de_acuerdo d'accord хорошо ладно
    好的?"""
_PLEASANTRY = """
    great perfect nice cool awesome good fine lovely brilliant excellent amazing wonderful wow oh
    ah no nope so very much many a_lot really that'?s that this it is was all for now the your you
    help helps helped helpful works worked got sounds looks makes sense again there and today
    vielen sehr schön super gut das ist nein muchas genial perfecto beaucoup parfait c'est non
    muito mille большое отлично нет 你 了 啦 太 非常 どうも جزيلا רבה बहुत
    lieben herzlichen dir toll prima perfekt verstanden muchísimas mil muy bien entendido
    огромное тебе супер понятно ясно 明白 懂 知道 很 棒 不错
    """
COURTESY = re.compile(_any_of(_COURTESY))
YES = re.compile(_any_of(_YES))
OK = re.compile(_any_of(_OK))
CHATTER = re.compile(_any_of(_COURTESY + _YES + _OK + " " + _PLEASANTRY))

NEW_TOPIC = re.compile(
    _any_of(
        """
        by_the_way btw unrelated separately anyway never_mind forget_(?:it|that) something_else
        (?:new|different|another|other)_(?:topic|question|subject|note|thing) changing_the_subject
        übrigens andere_frage por_cierto otra_cosa au_fait autre_chose кстати
        anderes_thema otra_pregunta cambiando_de_tema другой_вопрос 对了 另外 顺便 换个话题 ところで
        """
    )
)
POINTER = re.compile(
    _any_of(
        r"""
        (?<!time_is_)it(?!_(?:going|raining|take|possible|true|(?:safe|ok|okay)_to)) its
        them they their he him his she her ones those these
        (?<!\bis_)(?<!\bare_)there(?!_(?:is|are)|')
        (?:this|that)(?!_(?:i|we|you|my|morning|afternoon|evening|week|weekend|month|year)\b)
        one(?!_(?:of_my|day|hour|week|month|year)) same instead too else again either both another
        former latter option_\w \w+er_please the_other the_(?:first|second|third|last)(?!_\w)
        dort davon dafür dazu damit stattdessen (?:der|die|das|den)_(?:erste|zweite|letzte|andere)n?
        (?<!gibt_)(?<!geht_)es(?=_(?:für|auch|noch|denn)\b) das(?=\W*$|_(?:für|auch|noch|denn)\b)
        darin daran darauf dasselbe (?:der|die|das|den)_\w+ere[ns]?(?=\W*$|_bitte)
        (?:el|la|lo)_más_\w+ lo_mismo ello \w{2,}(?:ar|er|ir)l[oa]s?(?=\W*$)
        он она оно они ему ей ним ней них тот ту такой другой 那种 这种 那家 那款 (?<!其)他 她
        eso es[ea] allí ahí (?:el|la)_(?:primer|segund|últim|otr)[oa] ça cela celui celle là-bas
        (?:le|la)_(?:premi(?:er|ère)|deuxième|derni(?:er|ère)) isso quell[oa]
        это эт(?:от|у) там туда его е[её] их перв(?:ый|ую) втор(?:ой|ую)
        那个 这个 那里 它 第[一二三]个 それ その あれ そこ
        """
    )
)
DETERMINER = re.compile(r"(?:this|that|these|those) (?!one|is\b|be\b|for\b|to\b|in\b|with\b)")
GOES_ON = re.compile(
    r"^\W*(?:(?:and|but|so)\W+)*(?:what about|how about|what if|et pour|y para"
    r"|und (?:was ist mit|für)|а (?:если|как насч[её]т))\b|呢\W*$"
)
FRAGMENT = re.compile(
    r"^\W*(?:and|or|but|not|the|a|an|in|on|at|for|with|without|from|to|under|over|only|just|more"
    r"|less|something|anything|\w{3,}e(?:r|st)\W*$|und|oder|aber|lieber"
    r"|ohne|mit|für|nur|y|o|pero|mejor|sin|con|para|solo|et|ou|e|а|и|или"
    r"|но|лучше|без|для|только)\b"
    r"|^\W*(?:不要|还是|换|再)|(?:的|点|那[个种家款])\W*$"
)
QUESTION_WORD = re.compile(
    _any_of(
        """what where when who which why how wo wann wie wer warum welche[mnrs]? wohin woher
        dónde cuándo cómo cuál qué quién cuánt[oa]s? où quand comment quel(?:le)?
        где когда как что кто куда почему сколько как(?:ой|ая|ое|ие|ую)
        什么 哪 谁 怎么 多少"""
    )
)
_VERBS = _any_of(
    """
    help tell remind summari[sz]e explain fix find write rewrite draft reply answer translate
    review check suggest recommend plan book give show list order compare convert pick choose
    turn make create add use rephrase shorten proofread schedule send look debug refactor update
    hilf erkläre? finde suche such_(?:mir|ein\\w*) schreibe? empfiehl plane buche? gib zeige?
    erstelle? übersetze? bestelle? reserviere? fasse? prüfe? schlag
    ayúdame explica explícame busca búscame escribe recomienda recomiéndame planea reserva dame dime
    haz hazme traduce pide resume revisa sugiere помоги объясни найди напиши посоветуй порекомендуй
    спланируй забронируй дай покажи составь переведи закажи проверь подскажи напомни
    расскажи выбери
    帮我 给我 推荐 写 找 订 解释 翻译 总结 安排
    """
)
REQUEST = re.compile(
    rf"^\W*(?:(?:ok|so|now|also|and|anyway|please|btw|hey|hi)\W+)*(?:{_VERBS}|i (?:need|want)\b)"
)
APPEAL = re.compile(
    rf"{REQUEST.pattern}|^\W*(?:{QUESTION_WORD.pattern}|any idea)|"
    + _any_of(
        """(?:can|could|would|will)_you please i_(?:need|want|wonder) question i'd_like
        bitte k[aö]nn(?:te)?st_du ich_(?:brauche|möchte) frage por_favor puedes podrías necesito
        pregunta peux-tu s'il_te_plaît пожалуйста можешь мне_нужн[оа] вопрос
        请 帮我 能不能 ください"""
    )
)
ABOUT_ONESELF = re.compile(
    _any_of(
        r"""about_me am_i do_i did_i was_i have_i my \w+_ich über_mich mein\w* mis? de_mí soy
        me_llamo я меня обо_мне мо[йяеёи] 我(?![能可该要])"""
    )
)
OWNED = re.compile(_any_of(r"my our mein\w* unser\w* mis? nuestr[oa]s? мо[йяеёию] наш\w* 我的"))
ASIDE = re.compile(
    _any_of(
        """above below following attached pasted? by_the_way btw my_question remind_me did_(?:i|we)
        (?:i|we)_(?:told|said|decided|agreed) last_time usual you_(?:said|know|remember)
        i_(?:forget|forgot|can't_remember) oben unten übrigens meine_frage erinnere?_mich
        letztes_mal arriba abajo por_cierto mi_pregunta recuérdame la_última_vez выше ниже кстати
        мой_вопрос напомни в_прошлый_раз 上面 下面 以上 以下 顺便 提醒我 上次"""
    )
)
"""It speaks of the paste, or of what the assistant is expected to know."""
