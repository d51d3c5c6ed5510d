"""The one tokenizer. Stored text and queries both become terms here.

Terms are stored with each passage, so a change to their spelling needs a migration that rebuilds
them. They do not depend on the text's language: what does is in `stems.py`.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Literal

import regex

from .english import ALSO_FOREIGN, ALSO_NAMES, BASE_FORMS, FUNCTION_WORDS, NOT_AFTER_A_NAME
from .languages import (
    ENGLISH,
    UNSPACED,
    Guess,
    Language,
    fold_each,
    is_english_word,
    prose_words,
    read_scripts,
    unspaced_language,
    writing,
)
from .snowball import snowball
from .spelling import APOSTROPHES, fold, forget_spellings, lower, normalize, script_of
from .stems import (
    PART,
    SHORTEST_PART,
    STEM,
    forget_stems,
    pairs_of,
    parts_of,
    stems_of,
    words_with_stems,
)
from .unspaced import without_function_words, without_small_talk

MAX_TERM_LENGTH = 80

MOST_WORDS_WITH_FORMS = 200
MOST_NAMES_WITH_FORMS = 3

_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}\ufe00-\ufe0f]]"
_TOKEN = regex.compile(
    rf"""(?V1x)
      (?P<word> {_LETTER}++ (?: (?: [-./\\@'] | _++ | :: | (?<=\d)(?:,(?=\d{{3}}\b)|:(?=\d)) )
                                {_LETTER}++ )*+
                (?: (?<=\p{{L}}) (?: \+\+ | \# (?!\p{{N}}) ) (?!\p{{L}}) )? )
    | (?P<run> [{UNSPACED}]++ )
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
_AND_BEFORE_ARTICLE = regex.compile("^\u0648(?=\u0627\u0644...)")  # Arabic writes it joined on.
_WORD_JOINT = regex.compile("['-]")
_PATH_STEP = regex.compile(r"[/\\@]|::")
_NAME = regex.compile(rf"\b({'|'.join(ALSO_NAMES)})\b(?! (?i:{'|'.join(NOT_AFTER_A_NAME)})\b)")
_IDEOGRAPH = regex.compile(r"\p{Han}")
_SYLLABLE = regex.compile(r"\p{Hangul}")
_STEMMED_SCRIPTS = {"CYRILLIC": "russian", "GREEK": "greek", "ARABIC": "arabic"}


@dataclass(slots=True)
class Wording:
    """A query's words, as keyword search needs them."""

    language: str
    terms: list[str] = field(default_factory=list)
    everyday: set[str] = field(default_factory=set)
    """The terms that say little, as small talk does, in languages other than English."""
    forms: dict[str, list[str]] = field(default_factory=dict)
    """For a term, what else stands for the same word in stored text."""
    kin: dict[str, list[str]] = field(default_factory=dict)
    """For a term, what stands for a compound that holds it, or for a half of it."""


def terms(text: str) -> list[str]:
    """Every term of the text, with repeats."""
    text = normalize(text)
    found: list[str] = []
    for chunk in text.split():
        found += _terms_of(chunk)
    if any(map(text.__contains__, ALSO_NAMES)):
        found += [name.lower() + "^" for name in _NAME.findall(text)]
    return found


def query_terms(query: str) -> list[str]:
    """The distinct terms worth searching for. Function words count only when there is no other."""
    return _sift(normalize(query))[0].terms


def telling_terms(text: str) -> set[str]:
    """Less the function words of any language, and the small talk of any but English."""
    wording = _sift(normalize(text))[0]
    return set(wording.terms) - wording.everyday - FUNCTION_WORDS


def query_spellings(query: str) -> frozenset[str]:
    """Every term and stem by which a text can match the query."""
    wording = read_wording(query)
    return frozenset(wording.terms).union(*wording.forms.values(), *wording.kin.values())


def read_wording(query: str) -> Wording:
    """The query's terms, each with its stems in every language that the query may be in."""
    text = normalize(query)
    wording, guesses = _sift(text)
    wanted, names = set(wording.terms), 0
    words = prose_words(text)[:MOST_WORDS_WITH_FORMS]
    for word in dict.fromkeys(words):
        term = (_terms_of(word) or [""])[-1]
        if term not in wanted:
            continue
        likely = guesses[script_of(word)]
        languages = likely.languages
        if not languages and not (likely.english and is_english_word(word.lower())):
            # An English question may ask after "Kraków", of which the text says "w Krakowie".
            names += 1
            languages = writing(word) if names <= MOST_NAMES_WITH_FORMS else ()
        if found := stems_of(word, languages):
            forms = wording.forms.setdefault(term, [])
            forms += [STEM + stem for stem in found]
            if likely.sure:  # Text in English, or too short to tell, has only its terms.
                forms += [stem for stem in found if len(stem) > 3 and stem not in FUNCTION_WORDS]
            wording.kin[term] = [PART + stem for stem in found if len(stem) >= SHORTEST_PART]
            wording.kin[term] += [STEM + part for part in parts_of(word, languages)]
    if (latin := guesses.get("LATIN")) and latin.sure:
        pairs = list(dict.fromkeys(pairs_of(words, latin.languages)))
        wording.terms += pairs
        wording.everyday.update(pairs)  # They only add to what the syllables' terms say.
    return wording


def required_terms(query: str) -> list[str]:
    """The terms that any text holding the query's words must have, however it joins them."""
    return list(dict.fromkeys(_chunk_terms(normalize(query), wholes=False)))


def matching_spans(text: str, wanted: frozenset[str]) -> Iterator[tuple[int, int]]:
    """The places in the text that yield any of the wanted terms or stems, in order."""
    stemmed = words_with_stems(text, wanted)
    for match in _TOKEN.finditer(text.translate(APOSTROPHES)):
        if match.lastgroup != "run":
            is_stemmed = stemmed and stemmed.intersection(prose_words(normalize(match[0])))
            if is_stemmed or wanted.intersection(terms(match[0])):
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
    forget_stems()
    forget_spellings()


def _sift(text: str) -> tuple[Wording, dict[str, Guess]]:
    language, guesses = read_scripts(text)
    wording = Wording(language or ENGLISH)
    distinct = list(dict.fromkeys(terms(text)))
    if "will" in distinct and text.islower():
        distinct.append("will^")  # Typed without capitals, it may be the name.
    if unspaced_language(text) or any(one.sure for one in guesses.values()):
        weights: dict[str, bool] = {}
        for term, counts in _content(text, guesses):
            weights[term] = weights.get(term, False) or counts
        weights |= {term: True for term in distinct if term.endswith("^")}
        wording.terms = [term for term in distinct if term in weights] or distinct
        wording.everyday = {term for term in wording.terms if not weights.get(term)}
    else:
        wording.terms = [term for term in distinct if term not in FUNCTION_WORDS] or distinct
    return wording, guesses


def _content(text: str, guesses: dict[str, Guess]) -> Iterator[tuple[str, bool]]:
    """The terms of all but function words, each with whether it says more than small talk does."""
    unspaced, plain = unspaced_language(text), text.isascii()
    for at, (token, run, emoji) in enumerate(_TOKEN.findall(text)):
        if run:
            yield from _run_content(run, unspaced)
        elif emoji:
            yield emoji, True
        else:
            likely = guesses.get(script_of(token), Guess())
            for word in _unjoined(token, likely, plain):
                is_name = at > 0 and word.isascii() and not word.islower() and not text.isupper()
                kind = _kind(word, likely, plain)
                if kind != "function" or (is_name and word.lower() in ALSO_FOREIGN):
                    # "Thé" and "ăn" are words, though their terms are "the" and "an".
                    dropped = FUNCTION_WORDS if word.isascii() else frozenset()
                    found = _terms_of(word)
                    yield from ((term, kind != "everyday") for term in found if term not in dropped)


def _unjoined(token: str, likely: Guess, plain: bool) -> list[str]:
    """Both "l'hôtel" and "ai-je" are two words each, and "Ankara'da" is one with an ending."""
    if not likely.sure or len(pieces := _WORD_JOINT.split(token)) == 1:
        return [token]
    if "'" in token and likely.languages and likely.languages[0].code == "tr":
        return [token.partition("'")[0]]
    is_phrase = any(_kind(piece, likely, plain) == "function" for piece in pieces)
    return pieces if is_phrase and all(map(str.isalpha, pieces)) else [token]


def _kind(word: str, likely: Guess, plain: bool) -> Literal["function", "everyday", "other"]:
    word = lower(word)
    if script_of(word) != "LATIN":
        word = fold(word)
    if not likely.sure or (likely.english and word in ALSO_FOREIGN):
        return "other"
    if any(word in _typed(one.function, plain) for one in likely.languages):
        return "function"
    is_everyday = any(word in _typed(one.everyday, plain) for one in likely.languages)
    return "everyday" if is_everyday else "other"


@cache
def _typed(words: frozenset[str], plain: bool) -> frozenset[str]:
    return frozenset(fold_each(" ".join(words)).split()) if plain else words


def _run_content(run: str, language: Language | None) -> Iterator[tuple[str, bool]]:
    if language is None:
        yield from ((term, True) for term in _run_terms(run, wholes=True))
        return
    for piece in without_function_words(run, language):
        rest = without_small_talk(piece, language)
        telling = {term for part in rest for term in _run_terms(part, wholes=True)}
        yield from ((term, term in telling) for term in _run_terms(piece, wholes=True))


def _terms_of(word: str) -> tuple[str, ...]:
    return _common_chunk_terms(word) if len(word) < 40 else _chunk_terms(word)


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
    language = _STEMMED_SCRIPTS.get(script_of(word), "english")
    if language == "arabic":
        word = _AND_BEFORE_ARTICLE.sub("", word)
    stem = snowball(language, BASE_FORMS.get(word, word))
    # "Cans" and "wills" must not turn into words that a query drops.
    return word if stem in FUNCTION_WORDS else stem
