"""The languages that a text may be in, told by its script, its small words and its letters.

A few words seldom settle it, so the answer is every language that is about as likely as the best.
"""

import re
import string
import threading
import tomllib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

import regex

from .english import ALSO_FOREIGN, BASE_FORMS, FUNCTION_WORDS
from .related import rarity
from .snowball import snowball
from .spelling import fold, lower, normalize, script_of

ENGLISH = "en"
UNDETERMINED = "und"
"""Not English, and no more can be said."""

NEARLY_AS_LIKELY = 0.7
SURE = 1.0  # The evidence that one small word gives, if it is not short and not English too.
SURE_BESIDE_ENGLISH = 2.0

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
# Words of prose: those in paths, addresses and identifiers belong to no language.
_PROSE = r"(?<![\w/\\@$#=<])(?<!\w\.){0}++(?![\w/\\@=(>]|\.\w)"
_WORD = regex.compile("(?V1)" + _PROSE.format(rf"[[\p{{L}}\p{{M}}]--[{UNSPACED}]]"))
_ASCII_WORD = re.compile(_PROSE.format("[A-Za-z]"))
_UNSPACED_LETTER = regex.compile(f"[{UNSPACED}]")
_UNSPACED_SCRIPTS = {
    "ja": regex.compile(r"[\p{Hiragana}\p{Katakana}]"),
    "ko": regex.compile(r"\p{Hangul}"),
    "th": regex.compile(r"\p{Thai}"),
    "zh": regex.compile(r"\p{Han}"),
}
_PUNCTUATION = regex.compile(r"[^\p{L}\p{M}\p{ASCII}]")
_ONLY_LETTERS = bytes.maketrans(string.punctuation.encode(), b" " * len(string.punctuation))
_LOADING = threading.Lock()
_ENGLISH_WORDS = FUNCTION_WORDS | {"s", "t", "m", "d", "ll", "re", "ve", "don"}
# Signs of English as people type it, though some are small words of other languages too.
_TYPED = frozenset("i im ive my the dont cant whats btw pls hello got".split())


@dataclass(frozen=True, slots=True, eq=False)
class Language:
    """A table of `languages.toml`, which explains the fields."""

    code: str
    script: str
    letters: frozenset[str]
    stemmer: str | None
    prefixes: tuple[str, ...]
    endings: tuple[str, ...]
    changes: dict[str, str]
    longest: int | None
    compounds: bool
    pairs: bool
    function: frozenset[str]
    everyday: frozenset[str]


Languages = tuple[Language, ...]


@dataclass(frozen=True, slots=True)
class Guess:
    """About the words of one script."""

    languages: Languages = ()
    """The likeliest first. English is not among them."""
    sure: bool = False
    """Small words or the script speak for them, and not just the lack of English."""
    english: bool = False
    """English leads, though the languages may be mixed in."""


def language_of(text: str) -> str | None:
    """The ISO 639 code of the text's main language, or None if it has no sign of any."""
    return read_scripts(normalize(text))[0]


def is_english(text: str) -> bool:
    """Whether it reads as English, which it does where nothing speaks for another language."""
    return is_plain_english(text) or reads_as_english(text, language_of(text))


def reads_as_english(text: str, language: str | None) -> bool:
    """`is_english` where the language has been read. A few words leave that in doubt."""
    if not text.isascii():
        return language in (ENGLISH, None)
    written = prose_words(text)
    words = {word.lower() for word in written} - (_names(written) - _TYPED)
    own = words.difference(_speakers("LATIN", plain=True)) | (words & _TYPED)
    small = own & (_ENGLISH_WORDS | _TYPED)
    if language == ENGLISH and (small or len(words & _ENGLISH_WORDS) > 1):
        return True
    known = len(small | {word for word in own if len(word) > 2 and is_english_word(word)})
    if (words & _never_english()) - _TYPED:
        return language in (ENGLISH, None) and 2 * known > len(words)
    is_short = len(written) <= (2 if language == ENGLISH else 1)
    return language is None or is_short or bool(small) or 4 * known >= len(words)


def read_scripts(text: str) -> tuple[str | None, dict[str, Guess]]:
    """The main language of normalized text, and a guess for each script in it."""
    scripts = by_script(prose_words(text))
    guesses = {script: guess(script, words) for script, words in scripts.items()}
    # Text in any script borrows English names and titles, so those count for less.
    sizes = {script: len(words) for script, words in scripts.items()}
    if latin := guesses.get("LATIN"):
        sizes["LATIN"] = sum(map(str.islower, scripts["LATIN"])) * (latin.sure or latin.english)
    unspaced = unspaced_language(text)
    if unspaced and len(_UNSPACED_LETTER.findall(text)) >= 2 * max(sizes.values(), default=0):
        return unspaced.code, guesses
    if not sizes:
        return (UNDETERMINED if _UNSPACED_LETTER.search(text) else None), guesses
    script = max(sizes, key=lambda script: (sizes[script], script != "LATIN"))
    main = guesses[script]
    if main.english or main.sure:
        return (ENGLISH if main.english else main.languages[0].code), guesses
    return (UNDETERMINED if main.languages or script != "LATIN" else None), guesses


def unspaced_language(text: str) -> Language | None:
    if text.isascii():
        return None
    found = (code for code, script in _UNSPACED_SCRIPTS.items() if script.search(text))
    return all_languages().get(next(found, ""))


def prose_words(text: str) -> list[str]:
    return (_ASCII_WORD if text.isascii() else _WORD).findall(text)


def by_script(words: list[str]) -> dict[str, list[str]]:
    if "".join(words).isascii():
        return {"LATIN": words} if words else {}
    scripts = defaultdict(list)
    for word in words:
        scripts[script_of(word)].append(word)
    return scripts


def guess(script: str, words: list[str]) -> Guess:
    spelled = lower(" ".join(words))
    distinct = set((spelled if script == "LATIN" else fold_each(spelled)).split())
    known = _speakers(script, plain=script != "LATIN" or spelled.isascii())
    small = distinct & known.keys()
    if script != "LATIN":
        found = _likeliest(script, spelled, [known[word] for word in small])
        return Guess(found or _writing(script, spelled), sure=bool(_of_script(script)))
    english = len(distinct & _ENGLISH_WORDS)
    if foreign := small - _ENGLISH_WORDS:
        small -= foreign & _names(words)
        found = _likeliest(script, spelled, [known[word] for word in small])
        held = [word for word in small if found[0] in known[word]]
        evidence = sum(map(_evidence, held)) + (not spelled.isascii()) / 2
        if held and len(held) + (not spelled.isascii()) > english and evidence >= SURE:
            return Guess(found, sure=True)
        if sum(map(_evidence, set(held) - _ENGLISH_WORDS)) >= SURE_BESIDE_ENGLISH:
            return Guess(found, sure=True, english=True)
    if 2 * english < len(distinct) and english < 2 and _is_foreign(distinct):
        return Guess(_writing(script, spelled))
    return Guess(english=english > 0)


def is_plain_english(text: str) -> bool:
    """A quick test that most English passes, and nothing with another language's small words."""
    if not text.isascii():
        text = _PUNCTUATION.sub(" ", text)
    if not text.isascii():
        return False
    words = set(text.lower().encode().translate(_ONLY_LETTERS).decode().split())
    return 5 * len(words & _ENGLISH_WORDS) > len(words) + 5 and words.isdisjoint(_never_english())


def fold_each(words: str) -> str:
    return fold(words.replace(" ", "\n")).replace("\n", " ")


def is_english_word(word: str) -> bool:
    """Whether a word in lower case is a common English one."""
    is_short = len(word) < 3 and word.isascii()  # The table of English has no such word.
    if is_short or word in _ENGLISH_WORDS or word in ALSO_FOREIGN:
        return True
    return rarity(snowball("english", BASE_FORMS.get(word, word))) < 1


def writing(word: str) -> Languages:
    """Every language that has the word's letters."""
    return _writing(script_of(word), lower(word))


def all_languages() -> dict[str, Language]:
    with _LOADING:  # Languages compare by identity, so two threads must not each make their own.
        return _read_languages()


@cache
def _read_languages() -> dict[str, Language]:
    tables = tomllib.loads(Path(__file__).with_name("languages.toml").read_text(encoding="utf-8"))
    return {code: _language(code, table) for code, table in tables.items()}


def _language(code: str, table: dict[str, Any]) -> Language:
    script = table.get("script", "LATIN")

    def listed(name: str) -> list[str]:
        words = normalize(table.get(name, ""))
        return (words if script in ("LATIN", "HIRAGANA") else fold_each(words)).split()

    return Language(
        code=code,
        script=script,
        letters=frozenset(table.get("letters", "")),
        stemmer=table.get("stemmer"),
        prefixes=tuple(listed("prefixes")),
        endings=tuple(sorted(listed("endings"), key=len, reverse=True)),
        changes=table.get("changes", {}),
        longest=table.get("longest"),
        compounds=table.get("compounds", False),
        pairs=table.get("pairs", False),
        function=frozenset(listed("function")),
        everyday=frozenset(listed("everyday")),
    )


@cache
def _of_script(script: str) -> Languages:
    return tuple(one for one in all_languages().values() if one.script == script)


@cache
def _telling_letters(script: str) -> frozenset[str]:
    return frozenset[str]().union(*(one.letters for one in _of_script(script)))


@cache
def _speakers(script: str, *, plain: bool) -> dict[str, set[Language]]:
    """The languages that have each small word. Plain text is typed without accents."""
    speakers = defaultdict(set)
    for one in _of_script(script):
        words = " ".join(one.function | one.everyday)
        for word in (fold_each(words) if plain else words).split():
            speakers[word].add(one)
    return dict(speakers)


@cache
def _never_english() -> frozenset[str]:
    return frozenset(_speakers("LATIN", plain=True).keys() - _ENGLISH_WORDS - ALSO_FOREIGN)


def _fitting(script: str, spelled: str) -> Languages:
    letters = _telling_letters(script).intersection(spelled)
    return tuple(one for one in _of_script(script) if letters <= one.letters)


def _writing(script: str, spelled: str) -> Languages:
    return _fitting(script, spelled) or _of_script(script)


def _likeliest(script: str, spelled: str, votes: Iterable[set[Language]]) -> Languages:
    scores: dict[Language, float] = defaultdict(float)
    for one in chain.from_iterable(votes):
        scores[one] += 1
    if scores and not spelled.isascii():
        for one in _fitting(script, spelled):
            scores[one] += 1.5
    least = NEARLY_AS_LIKELY * max(scores.values(), default=1)
    likely = [one for one in _of_script(script) if scores.get(one, 0) >= least]
    return tuple(sorted(likely, key=scores.__getitem__, reverse=True))


def _evidence(word: str) -> float:
    if word in _ENGLISH_WORDS:
        return 0.15
    if word in ALSO_FOREIGN:
        return 0.34
    return 0.5 if len(word) < 3 and word.isascii() else SURE


def _names(words: list[str]) -> set[str]:
    """The names "Dan" and "MIT" are not the Indonesian "and" and the German "with"."""
    capitalized = {lower(word) for word in words[1:] if not word.islower()}
    capitalized.update(lower(word) for word in words[:1] if len(word) > 1 and word.isupper())
    return capitalized.difference(words) if any(map(str.islower, words)) else set()


def _is_foreign(words: set[str]) -> bool:
    return 2 * sum(map(is_english_word, words)) <= len(words)
