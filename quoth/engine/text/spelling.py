"""The differences of spelling that search overlooks."""

import unicodedata
from functools import lru_cache

import regex

# The Cyrillic short i keeps its breve, by which the stemmer knows an adjective's ending.
_ACCENT = regex.compile(
    "(?!(?<=\u0438)\u0306)[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0670\u093c]"
)
APOSTROPHES = str.maketrans("\u2019\u02bc", "''")
_SAME_SIGN = {
    **APOSTROPHES,
    **str.maketrans("\u2010\u06cc\u06a9", "-\u064a\u0643"),  # A hyphen; Persian yeh and kaf.
    **dict.fromkeys(map(ord, "\u00ad\u0640\u200c\u200d\u2060")),  # These only shape a word.
}
_OTHER_DIGIT = regex.compile(r"[^\D0-9]")
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "æ": "ae", "œ": "oe", "\u0131": "i"}
)


def normalize(text: str) -> str:
    """One way to write each letter, digit and apostrophe."""
    if text.isascii():
        return text
    text = unicodedata.normalize("NFKC", text).translate(_SAME_SIGN)
    return _OTHER_DIGIT.sub(lambda digit: str(unicodedata.decimal(digit[0], digit[0])), text)


def lower(word: str) -> str:
    """Python would leave the dot of a Turkish capital İ behind as a mark of its own."""
    return word.replace("İ", "i").lower()


def fold(word: str) -> str:
    """Drop case and accents."""
    if word.isascii():
        return word.lower()
    return _fold_common(word) if len(word) < 40 else _fold(word)


def forget_spellings() -> None:
    _fold_common.cache_clear()


def _fold(word: str) -> str:
    bare = _ACCENT.sub("", unicodedata.normalize("NFKD", word.casefold()))
    return unicodedata.normalize("NFC", bare).translate(_PLAIN_LETTERS).replace(" ", "")


_fold_common = lru_cache(maxsize=10_000)(_fold)


def script_of(word: str) -> str:
    return "LATIN" if word.isascii() else unicodedata.name(word[0], "").partition(" ")[0]
