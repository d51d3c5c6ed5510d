"""The words of a query in Chinese, Japanese, Korean or Thai.

Stored text is indexed as every pair of characters, which needs no dictionary and misses no word.
A query is cut at its function words, which spares it the pairs that lie across two words.
"""

from functools import cache

import regex

from .languages import Language

# Words that only look as if they held a function word.
_WHOLE = "吉他 其他 目的 的士 的确 酒吧 网吧 了解 自我 那么 ที่อยู่ สถานที่ ที่ดิน คุณภาพ ภูเขา".split()
_KANA_PARTICLE = regex.compile(r"\p{Hiragana}")


def without_function_words(run: str, language: Language) -> list[str]:
    if language.endings:
        bare = _without_particle(run, language)
        return [] if {run, bare} & language.function else [bare]
    return _cut(run, language.function, _longer_everyday(language))


def without_small_talk(piece: str, language: Language) -> list[str]:
    """A single character is small talk only among more of it: elsewhere it is part of a word."""
    if language.endings:
        return [] if piece in _bare_everyday(language) else [piece]
    return _cut(piece, language.everyday) and _cut(piece, _longer_everyday(language))


def _without_particle(run: str, language: Language) -> str:
    endings = (one for one in language.endings if run.endswith(one) and run != one)
    return run.removesuffix(next(endings, ""))


def _cut(run: str, words: frozenset[str], spared: frozenset[str] = frozenset()) -> list[str]:
    pieces: list[str] = _pattern(words, spared).sub(" ", run).split()
    return [piece for piece in pieces if not _KANA_PARTICLE.fullmatch(piece)]


@cache
def _bare_everyday(language: Language) -> frozenset[str]:
    return frozenset(_without_particle(word, language) for word in language.everyday)


@cache
def _longer_everyday(language: Language) -> frozenset[str]:
    return frozenset(word for word in language.everyday if len(word) > 1)


@cache
def _pattern(words: frozenset[str], spared: frozenset[str]) -> regex.Pattern[str]:
    """A lone kana is a particle only after another script, or after another function word."""
    particles = {word for word in words if _KANA_PARTICLE.fullmatch(word)}
    whole, others = (
        "|".join(sorted(listed, key=len, reverse=True))
        for listed in (spared.union(_WHOLE), words - particles)
    )
    particle = f"[{''.join(particles)}]" if particles else "(?!)"
    return regex.compile(
        rf"(?:{whole})(*SKIP)(?!)|(?:{others})(?!\p{{M}}){particle}?"
        rf"|(?<=\P{{Hiragana}}){particle}|{particle}$"
    )
