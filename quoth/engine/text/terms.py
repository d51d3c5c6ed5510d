"""The one tokenizer. Stored text and queries both become terms here.

Terms are stored with each passage, so a change to their spelling needs a migration that rebuilds
them.
"""

import threading
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

import regex
import Stemmer

from .english import ALSO_NAMES, BASE_FORMS, FUNCTION_WORDS, NOT_AFTER_A_NAME

MAX_TERM_LENGTH = 80

# Scripts written without spaces, and Korean, which glues particles to its nouns.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}\ufe00-\ufe0f]]"
_TOKEN = regex.compile(
    rf"""(?V1x)
      (?P<word> {_LETTER}++ (?: (?: [-./\\@'] | _++ | :: | (?<=\d)(?:,(?=\d{{3}}\b)|:(?=\d)) )
                                {_LETTER}++ )*+
                (?: (?<=\p{{L}}) (?: \+\+ | \# (?!\p{{N}}) ) (?!\p{{L}}) )? )
    | (?P<run> [{_UNSPACED}]++ )
    | (?P<emoji> \p{{Emoji_Presentation}} | \p{{Extended_Pictographic}} (?=\ufe0f) )
    """
)
_PART = regex.compile(
    r"""(?x) \d+(?:[.:]\d+)*
    | (?: \p{Lu}{2,40}s(?!\p{Ll}) | \p{Lu}+(?!\p{Ll})
      | \p{Lu}?[\p{Ll}\p{Lt}\p{Lo}\p{Lm}\p{M}]+ ) [+\#]*
    """
)
_CLITIC = regex.compile(r"(?i)'(?:s|d|ll|m|re|ve)$")
_NEGATED = {"can": "can", "won": "will", "shan": "shall", "ain": "is"}
# The marks that stay, between digits, must be among the `tokenchars` of the keywords table.
_JOINER = regex.compile(r"(?<!\d)\W|\W(?!\d)|[^\w./:@-]|_")
# The Cyrillic short i keeps its breve, by which the stemmer knows an adjective's ending.
_ACCENT = regex.compile(
    "(?!(?<=\u0438)\u0306)[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0670\u093c]"
)
_APOSTROPHES = str.maketrans("\u2019\u02bc", "''")
_SAME_SIGN = {
    **_APOSTROPHES,
    **str.maketrans("\u2010\u06cc\u06a9", "-\u064a\u0643"),  # A hyphen; Persian yeh and kaf.
    **dict.fromkeys(map(ord, "\u00ad\u0640\u200c\u200d\u2060")),  # These only shape a word.
}
_OTHER_DIGIT = regex.compile(r"[^\D0-9]")
_AND_BEFORE_ARTICLE = regex.compile("^\u0648(?=\u0627\u0644...)")  # Arabic writes it joined on.
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "æ": "ae", "œ": "oe", "\u0131": "i"}
)
_PATH_STEP = regex.compile(r"[/\\@]|::")
_NAME = regex.compile(rf"\b({'|'.join(ALSO_NAMES)})\b(?! (?i:{'|'.join(NOT_AFTER_A_NAME)})\b)")
_IDEOGRAPH = regex.compile(r"\p{Han}")
_SYLLABLE = regex.compile(r"\p{Hangul}")
_STEMMED_SCRIPTS = {"CYRILLIC": "russian", "GREEK": "greek", "ARABIC": "arabic"}

_stemmers = threading.local()  # A Stemmer must not be shared between threads.


def terms(text: str) -> list[str]:
    """Every term of the text, with repeats."""
    text = _normalize(text)
    found: list[str] = []
    for chunk in text.split():
        found += _common_chunk_terms(chunk) if len(chunk) < 40 else _chunk_terms(chunk)
    return found + [name.lower() + "^" for name in _NAME.findall(text)]


def query_terms(query: str) -> list[str]:
    """The distinct terms worth searching for. Function words count only when there is no other."""
    distinct = list(dict.fromkeys(terms(query)))
    if "will" in distinct and query.islower():
        distinct.append("will^")  # Typed without capitals, it may be the name.
    return [term for term in distinct if term not in FUNCTION_WORDS] or distinct


def required_terms(query: str) -> list[str]:
    """The terms that any text holding the query's words must have, however it joins them."""
    return list(dict.fromkeys(_chunk_terms(_normalize(query), wholes=False)))


def fold(word: str) -> str:
    """Drop case and accents."""
    if word.isascii():
        return word.lower()
    bare = _ACCENT.sub("", unicodedata.normalize("NFKD", word.casefold()))
    return unicodedata.normalize("NFC", bare).translate(_PLAIN_LETTERS).replace(" ", "")


def matching_spans(text: str, wanted: frozenset[str]) -> Iterator[tuple[int, int]]:
    """The places in the text that yield any of the wanted terms, in order."""
    for match in _TOKEN.finditer(text.translate(_APOSTROPHES)):
        if match.lastgroup != "run":
            if wanted.intersection(terms(match[0])):
                yield match.span()
            continue
        run, start = match[0], match.start()
        for at in range(len(run)):
            size = next((n for n in (2, 1) if run[at : at + n] in wanted), 0)
            if size:
                yield start + at, start + min(at + size, len(run))


def forget_words() -> None:
    """Empty the cache of recent words, which would otherwise outlive an erasure."""
    _common_chunk_terms.cache_clear()


def _normalize(text: str) -> str:
    if text.isascii():
        return text
    text = unicodedata.normalize("NFKC", text).translate(_SAME_SIGN)
    return _OTHER_DIGIT.sub(lambda digit: str(unicodedata.decimal(digit[0], digit[0])), text)


def _chunk_terms(chunk: str, *, wholes: bool = True) -> tuple[str, ...]:
    found: list[str] = []
    for word, run, emoji in _TOKEN.findall(chunk):
        found += _word_terms(word, wholes) if word else _run_terms(run, wholes) if run else [emoji]
    return tuple(term[:MAX_TERM_LENGTH] for term in found if term)


_common_chunk_terms = lru_cache(maxsize=50_000)(_chunk_terms)


def _run_terms(run: str, wholes: bool) -> list[str]:
    """Overlapping pairs of characters, and the single characters that can be words."""
    if len(run) == 1:
        return [run]
    pairs = [run[at : at + 2] for at in range(len(run) - 1)]
    first_syllable = [run[0]] if wholes and _SYLLABLE.match(run) else []
    return [*pairs, *_IDEOGRAPH.findall(run), *first_syllable]


def _word_terms(word: str, wholes: bool) -> list[str]:
    """A word's parts, and the whole too, so that `getUserById` meets `get_user_by_id`."""
    if word[-3:].lower() == "n't":
        verb = word[:-2].lower()
        return [_stem(_JOINER.sub("", fold(_NEGATED.get(verb, verb[:-1])))), "not"]
    word = _CLITIC.sub("", word).replace(",", "")
    parts = _PART.findall(word)
    found = [_stem(fold(part)) for part in parts]
    if len(parts) == 0 or (wholes and len(parts) > 1):
        steps = [step for step in _PATH_STEP.split(word) if len(_PART.findall(step)) > 1]
        found += [_stem(_JOINER.sub("", fold(whole))) for whole in dict.fromkeys([word, *steps])]
    return found


def _stem(word: str) -> str:
    if word in FUNCTION_WORDS or len(word) > MAX_TERM_LENGTH or not word.isalpha():
        return word
    script = "" if word.isascii() else unicodedata.name(word[0], "").partition(" ")[0]
    language = _STEMMED_SCRIPTS.get(script, "english")
    if language == "arabic":
        word = _AND_BEFORE_ARTICLE.sub("", word)
    stemmers = vars(_stemmers)
    if language not in stemmers:
        stemmers[language] = Stemmer.Stemmer(language, 0)
    stem: str = stemmers[language].stemWord(BASE_FORMS.get(word, word))
    # "Cans" and "wills" must not turn into words that a query drops.
    return word if stem in FUNCTION_WORDS else stem
