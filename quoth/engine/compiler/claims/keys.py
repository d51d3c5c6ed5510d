"""The keys that a model gives to facts. A wrong one would retire a fact that is still true."""

import re
from typing import Any

import regex

from ...text.spelling import fold
from ..answers import ClaimedFact
from .support import content, specifics

LONGEST = 120
_WORD = regex.compile(r"[\p{L}\p{N}][\p{L}\p{N}\p{M}]*")  # In Hindi or Thai, vowels are marks.
_CHANGE = re.compile(
    r"\b(?:now|currently|instead|longer|new|moved|switched|changed|joined|became)\b", re.IGNORECASE
)

Fact = dict[str, Any]


def of(claim: ClaimedFact, subject: str, holder: set[str] | None) -> str | None:
    """A key starts with its subject, so that one person's fact never replaces another's."""
    steps = [step for part in re.split(r"[./:]", claim.key or "") if (step := _slug(part))]
    own = _slug(subject)
    if steps and steps[0] in (own, _slug(claim.subject), "user", "assistant"):
        steps = steps[1:]
    key = ".".join([own, *steps])
    is_theirs = content(key.replace(".", " ").replace("_", " "))
    misfiled = holder is not None and not (holder & is_theirs if holder else own != "user")
    return key if own and steps and not misfiled and len(key) <= LONGEST else None


def clear_shared(facts: list[Fact]) -> None:
    """Of the facts in one answer that share a key and can be true together, one keeps it."""
    keyed: list[Fact] = []
    lasting_last = sorted(facts, key=lambda fact: not fact["metadata"]["valid_until"])
    for fact in reversed(lasting_last):
        if any(other["key"] == fact["key"] and _stand_together(fact, other) for other in keyed):
            fact["key"] = None
        keyed.append(fact)


def _stand_together(one: Fact, other: Fact) -> bool:
    """They were said in one breath, or on one day in unlike words, with no sign of a change."""
    if one["citations"][-1]["record_id"] == other["citations"][-1]["record_id"]:
        return True
    if one["occurred_at"][:10] != other["occurred_at"][:10]:
        return False
    first, second = _predicate(one), _predicate(other)
    is_alike = first == second or bool(first & second)
    return not is_alike and not _CHANGE.search(f"{one['text']} {other['text']}")


def _predicate(fact: Fact) -> set[str]:
    about = content(f"user {fact['metadata']['subject']} {fact['metadata']['value']}")
    return content(fact["text"]) - about - specifics(fact["text"])


def _slug(words: str) -> str:
    return "_".join(fold(word) for word in _WORD.findall(words))
