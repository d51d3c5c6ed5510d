"""Kinds of words that ranking treats apart, each as a set of terms. English, and some Chinese."""

import regex

from .terms import terms


def _terms_of(words: str) -> frozenset[str]:
    return frozenset(terms(words))


FIRST_PERSON = _terms_of("i me my mine myself we our 我 私 僕")
_I_ME_MY = r"""i me my mine ich mir mich mein\w* yo mí mis? conmigo je j(?=') mon ma mes moi eu meu
    minha io mio mia я мне меня мной мо[йяеёию]\w* मैं मैंने मुझे मेर[ाीे] أنا لي"""
OF_ONESELF = regex.compile(rf"\b(?:{'|'.join(_I_ME_MY.split())})\b|[我私僕]")
"""The first person singular in the main languages, for text in lower case."""
NUMBER_WORDS = _terms_of(
    """
    two three four five six seven eight nine ten eleven twelve fifteen twenty thirty forty fifty
    hundred thousand million dozen twice 两 三 四 五 六 七 八 九 十 百 千 万
    """
)
TIME_WORDS = _terms_of(
    """
    ago recently lately just since yesterday today tonight tomorrow day week weekend month year
    monday tuesday wednesday thursday friday saturday sunday 年 月 周 刚
    """
)

# They frame a question, and are seldom in its answer.
FRAMING = _terms_of(
    """
    kind type sort mention say tell remind remember recall previous earlier conversation chat talk
    discuss wonder many much long often ago likely thing something anything recently currently total
    know ever get go happen
    """
)
# A message of nothing but these asks for no memory.
SMALL_TALK = _terms_of(
    """
    hi hello hey bye goodbye thanks thank please sorry ok okay yes yeah yep nope sure right fine
    good great nice cool awesome perfect wow oh ah hmm lol haha well really lot let sounds looks
    morning night later ahead continue try wait never mind sense help think now
    """
)

# A speaker with one of these names is a role, and a query that uses the word does not mean them.
ROLE_NAMES = _terms_of("user assistant system tool agent bot ai human customer support")
