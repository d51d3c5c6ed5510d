"""The stems of words in languages other than English, which are stored beside a passage's terms.

A term is spelled the same whatever surrounds it, so names and identifiers meet across languages.
A stem depends on the language, and carries a mark so that it never meets a term by chance.
Stems are stored, so a change to them needs a migration that rebuilds the passages.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

import regex

from .languages import Guess, Language, Languages, by_script, guess, is_plain_english, prose_words
from .snowball import snowball
from .spelling import fold, lower, normalize

STEM = "^"
PART = "^^"
"""Marks what may be one half of a compound."""

LONGEST_WORD = 40
SHORTEST_STEM = 3
SHORTEST_COMPOUND = 8
SHORTEST_PART = 4

_SENTENCE_END = re.compile(r"[.!?;:।؟]\s|\n")
_CODE = re.compile(r"[{}=<>`\\]|\w[(\[]|[a-z]{2}[A-Z][a-z]")
_VOWEL_SIGN = regex.compile(r"(?<=...)\p{M}$")
_FINAL_LETTERS = str.maketrans("ךםןףץ", "כמנפצ")
# Where the second half of a compound may start: at a syllable, and after a first half that has one.
_SEAM = re.compile(
    r"(?=(?:sch[lmnrw]?|s[kpt]r?|s[lmnv]|[bfgkp][lr]|[dt]r|kn|pf|zw|[^aeiouy])[aeiouy])"
    r"|(?<=[^aeiouy])(?=[aeiouy].{4})"
)


def stems(text: str) -> list[str]:
    """With repeats."""
    found: list[str] = []
    for words, languages in _sentences(text):
        for word in words:
            found += _stored(word, languages)
        found += pairs_of(words, languages)
    return found


def words_with_stems(text: str, wanted: frozenset[str]) -> set[str]:
    if not any(term.startswith(STEM) for term in wanted):
        return set()
    return {
        word
        for words, languages in _sentences(text)
        for word in words
        if not wanted.isdisjoint(_stored(word, languages))
    }


def stems_of(word: str, languages: Languages) -> tuple[str, ...]:
    """Unmarked. Stemmers need accents, but people leave them out, so both spellings are stemmed."""
    return _stems_of(lower(word), languages) if 1 < len(word) <= LONGEST_WORD else ()


def parts_of(word: str, languages: Languages) -> list[str]:
    """The stems of each way to cut a word in two. With no dictionary, most are no words at all."""
    # If the language is anyone's guess, cutting would only fill the index.
    if not SHORTEST_COMPOUND <= len(word) <= LONGEST_WORD or len(languages) > 3:
        return []
    if not (joining := [one for one in languages if one.compounds]):
        return []
    word = fold(word)
    seams = [seam.start() for seam in _SEAM.finditer(word, SHORTEST_PART)]
    seams = [at for at in seams if at <= len(word) - SHORTEST_PART]
    halves = [half for at in seams for half in (word[:at], word[at:])]
    whole = {stem for one in joining for stem in _stem(word, word, one)}
    found = (stem for half in halves for one in joining for stem in _stem(half, half, one))
    return [
        stem for stem in dict.fromkeys(found) if len(stem) >= SHORTEST_PART and stem not in whole
    ]


def pairs_of(words: list[str], languages: Languages) -> list[str]:
    """What tells Vietnamese words apart: neighbouring syllables, and each syllable's tone."""
    if not languages or not languages[0].pairs:
        return []
    function = languages[0].function
    syllables = ["" if word in function else fold(word) for word in map(lower, words)]
    pairs = (pair for pair in pairwise(syllables) if all(map(str.isalpha, pair)))
    toned = (word for word in map(lower, words) if word not in function and not word.isascii())
    found = [*map("-".join, pairs), *filter(str.isalpha, toned)]
    return [STEM + one for one in found if len(one) <= LONGEST_WORD]


def forget_stems() -> None:
    _stored.cache_clear()
    _stems_of.cache_clear()


def _sentences(text: str) -> Iterator[tuple[list[str], Languages]]:
    """The words of each sentence that is not English, since a message may mix languages."""
    if is_plain_english(text):
        return
    last: dict[str, Guess] = {}
    for sentence in _SENTENCE_END.split(normalize(text)):
        for script, words in by_script(prose_words(sentence)).items():
            likely = guess(script, words)
            if likely.sure or likely.english:
                last[script] = likely
            elif _CODE.search(sentence):
                continue
            # A sentence with no sign of its own may go on in the language of the one before.
            if languages := likely.languages or last.get(script, likely).languages:
                yield [word for word in words if len(word) <= LONGEST_WORD], languages


@lru_cache(maxsize=20_000)
def _stored(word: str, languages: Languages) -> tuple[str, ...]:
    if all(lower(word) in one.function for one in languages):
        return ()
    return (
        *(STEM + stem for stem in stems_of(word, languages)),
        *(PART + part for part in parts_of(word, languages)),
    )


@lru_cache(maxsize=10_000)
def _stems_of(word: str, languages: Languages) -> tuple[str, ...]:
    plain = fold(word)
    found = {stem: None for one in languages for stem in _stem(word, plain, one)}
    return tuple(stem for stem in dict.fromkeys(map(fold, found)) if len(stem) > 1 and _fits(stem))


def _fits(stem: str) -> bool:
    """A few letters fold to punctuation, at which the keyword index would split."""
    return stem.isalpha() or not any(map(str.isascii, stem))


def _stem(word: str, plain: str, language: Language) -> Iterator[str]:
    if language.stemmer:
        for spelling in {word: None, plain: None}:
            yield _changed(snowball(language.stemmer, spelling), language)[: language.longest]
        if language.longest and len(word) < language.longest:
            yield word  # The stemmer may take the end of a short word for a suffix.
    if language.endings:
        for bare in _without_prefixes(plain, language):
            yield _without_ending(bare, language)[: language.longest].translate(_FINAL_LETTERS)


def _changed(stem: str, language: Language) -> str:
    for end, other in language.changes.items():
        if stem.endswith(end):
            return stem.removesuffix(end) + other
    return stem


def _without_prefixes(word: str, language: Language) -> list[str]:
    """What looks like a prefix may be the word's own first letter, so every reading counts."""
    rests = [word[len(prefix) :] for prefix in language.prefixes if word.startswith(prefix)]
    return [word, *(rest for rest in rests if len(rest) >= SHORTEST_STEM)]


def _without_ending(word: str, language: Language) -> str:
    for ending in language.endings:
        if word.endswith(ending) and len(word) - len(ending) >= SHORTEST_STEM:
            return _VOWEL_SIGN.sub("", word[: -len(ending)])
    return word
