"""A user's facts as a page shows them: by subject, and as changes over time."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from quoth.engine.facts.stances import ABOUT
from quoth.engine.statements.subjects import TITLES
from quoth.types.recall import Fact

from .formatting import words

OTHER = "Other"
_PLACES = {title: place for place, title in enumerate(TITLES.values())}


class Change(NamedTuple):
    subject: str
    before: Fact
    after: Fact


def subject(fact: Fact) -> str:
    """What a fact is about, in a word or two: `user.home_city` is "Home city"."""
    if title := TITLES.get(str(fact.metadata.get(ABOUT))):
        return title
    if not fact.key:
        return OTHER if fact.kind == "fact" else words(fact.kind)
    owner, *steps = fact.key.split(".")
    if not steps:
        return words(owner)
    is_statement = fact.quotes == [fact.text]  # Format 1 ended their keys with stems.
    topic = words(" ".join(steps[:1] if is_statement else steps))
    is_own = owner in ("user", fact.user_id, (fact.speaker or "").lower().replace(" ", "_"))
    return topic if is_own else f"{words(owner)}: {topic.lower()}"


def by_subject(facts: Iterable[Fact]) -> list[tuple[str, list[Fact]]]:
    """Subjects are in the same order for everyone, health first. Facts keep their own."""
    groups: dict[str, list[Fact]] = {}
    for fact in facts:
        groups.setdefault(subject(fact), []).append(fact)
    titles = sorted(groups, key=lambda one: (_PLACES.get(one, len(_PLACES)), one == OTHER, one))
    return [(title, groups[title]) for title in titles]


def changes(newest_first: Sequence[Fact]) -> list[Change]:
    """Each fact that gave way, with the one that came next. The latest change is first."""
    chains: dict[str, list[Fact]] = {}
    ends: dict[str, str] = {}
    for fact in newest_first:  # A fact names the last word on its subject, and not the next.
        later = fact.replaced_by or fact.followed_by or fact.record_id
        ends[fact.record_id] = ends.get(later, later)
        if fact.status != "duplicate":
            chains.setdefault(ends[fact.record_id], []).append(fact)
    found = [
        Change(subject(after), before, after)
        for chain in chains.values()
        for after, before in pairwise(chain)
        if after.text != before.text
    ]
    return sorted(found, key=lambda change: change.after.occurred_at, reverse=True)
