"""Whether one statement is a later word on what another said. Neither is ever called false."""

import re
from dataclasses import dataclass
from threading import Lock

from cachetools import FIFOCache, cached

from ..statements.certainty import subject_of
from ..statements.classifier import read_sentence
from ..statements.features import lowered_words
from ..statements.subjects import SINGLE, SUBJECTS
from ..text.english import FUNCTION_WORDS

ABOUT = "about"  # The key in a fact's metadata that holds its subject.
# Under these keys a caller's or a compiler's later fact replaces a statement.
KEYS = {"diet.regimen": "diet", "identity.name": "name"}
REMEMBERED = 20_000


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


_DENIES = _words("not no never dont doesnt cant wont hate dislike avoid stop stopped quit gave off")
_CHANGES = _words(
    """now nowadays longer anymore again back instead switched changed stopped quit gave outgrown
    outgrew actually turns"""
)
_ADDS = _words("also too another well")
_CHOOSES = _words("prefer preferred favorite favourite rather use using always switched")
_FRAMING = _words(
    """im ive id like love enjoy really please allergic allergy intolerant eat drink take taking
    days lot bit much remember fan food thankfully"""
)
# Choosing one of each of these rules out the others.
_RIVALS = {
    word: group
    for group, listed in enumerate(
        (
            "tab space",
            "dark light",
            "aisle window",
            "tea coffee",
            "metric imperial celsius fahrenheit",
            "short shorter brief concise terse long longer detailed thorough",
            "formal casual informal",
            "morning afternoon evening",
            "npm pnpm yarn bun",
            "pip poetry uv conda",
            "english spanish french german italian portuguese dutch russian chinese japanese hindi",
        )
    )
    for word in listed.split()
}
_SINGLE = {SUBJECTS[place] for place in SINGLE}
# The classifier may file two sentences on one thing under neighbouring subjects.
_FAMILIES = {"diet": "health", "instruction": "tastes", "work.tools": "tastes"}
_FAVOURITE = re.compile(r"(?i)\bfavou?rite (\w+)")


@dataclass(frozen=True, slots=True)
class Stance:
    """It holds hashes and no words, so that none outlive an erasure."""

    subject: str
    family: str
    topics: tuple[int, ...]
    choices: frozenset[int]
    """The questions on which it makes a choice, such as that of a favourite colour."""
    denies: bool
    changes: bool
    adds: bool
    prefers: bool


def is_vital(subject: str) -> bool:
    return subject.startswith(("health", "diet"))


@cached(FIFOCache(REMEMBERED), key=lambda text, subject: (hash(text), subject), lock=Lock())
def stance_of(text: str, subject: str | None) -> Stance:
    """With no subject, or an unknown one, the words decide."""
    if subject is None or subject not in SUBJECTS:
        subject = subject_of(text, read_sentence(text))
    return _read(text, subject)


def follows(earlier: Stance, later: Stance) -> bool:
    if earlier.subject == later.subject and later.subject in _SINGLE:
        return True
    if earlier.family != later.family or later.adds:
        return False
    if earlier.choices & later.choices:
        return True
    shared = len(set(earlier.topics).intersection(later.topics))
    is_same_topic = shared and 2 * shared >= min(len(earlier.topics), len(later.topics))
    differs = later.changes or earlier.denies != later.denies or (earlier.prefers and later.prefers)
    return bool(is_same_topic and differs)


def _family(subject: str) -> str:
    topic = subject.partition(".")[0]
    return _FAMILIES.get(subject) or _FAMILIES.get(topic, topic)


def _read(text: str, subject: str) -> Stance:
    words = lowered_words(text)
    stems = [_stem(word) for word in words]
    left_out = (FUNCTION_WORDS, _DENIES, _CHANGES, _ADDS, _CHOOSES, _FRAMING)
    topics = [
        hash(stem)
        for word, stem in zip(words, stems, strict=True)
        if word[0].isalnum() and not any(word in listed for listed in left_out)
    ]
    choices = {hash(_stem(thing.lower())) for thing in _FAVOURITE.findall(text)}
    if subject.startswith("instruction") or _CHOOSES.intersection(words):
        choices |= {_RIVALS[stem] for stem in stems if stem in _RIVALS}
    return Stance(
        subject,
        _family(subject),
        tuple(dict.fromkeys(topics)),
        frozenset(choices),
        denies=not _DENIES.isdisjoint(words),
        changes=not _CHANGES.isdisjoint(words),
        adds=not _ADDS.isdisjoint(words),
        prefers="prefer" in words,
    )


def _stem(word: str) -> str:
    word = word.removesuffix("s") if len(word) > 3 and not word.endswith(("ss", "us")) else word
    return f"{word[:-3]}or" if len(word) > 5 and word.endswith("our") else word
