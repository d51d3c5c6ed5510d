"""A user's current facts in the order that they matter, each before any that it follows."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from threading import Lock
from typing import NamedTuple

import apsw
from cachetools import FIFOCache, cached

from ..db.access import SHARED
from ..db.sql import Where, where
from ..recall.context.block import Block
from ..recall.slices import QuotedRecord, Slice, read_records
from . import evidence, stances, successors
from .stances import Stance

CANDIDATES = 500  # The newest facts. As many again may come from older ones on health and wishes.
READ_AT_ONCE = 24
MOST_MISSES = 8  # Lines that do not fit, before the rest are given up.
REMEMBERED = 2000

_TIERS = {
    "health.allergy": 0,
    "health.medication": 1,
    "health.condition": 1,
    "diet.regimen": 2,
    "diet.avoidance": 2,
    "identity.name": 3,
    "instruction.replies": 4,
    "instruction.code": 4,
}
_KEYED = {key: subject for subject, key in stances.KEYS.items()}
_FACTS = where("r.kind = 'fact'")
_FILED_FIRST = where(
    f"""EXISTS (SELECT 1 FROM versions v, json_each('["health","allerg","diet","instruction"]')
    WHERE v.record = r.pk AND v.version = r.version
        AND instr(ifnull(r.key, '') || ifnull(v.metadata ->> '{stances.ABOUT}', ''), value))"""
)


class Place(NamedTuple):
    pk: int
    subject: str
    later: int | None
    """The latest fact that is a later word on the same thing."""
    is_repeated: bool
    """A newer fact says the same."""


Followed = dict[int, dict[int, int]]
"""Under the hash of a user's id: for each of their facts that has a later word, that one's pk."""


class Line(NamedTuple):
    fact: QuotedRecord
    later: int | None


def pack(
    db: apsw.Connection,
    permitted: Where,
    places: Sequence[Place],
    block: Block,
    *,
    at: datetime,
    spare: int = 0,
    is_held: Callable[[Slice], bool] = lambda fact: False,
) -> tuple[list[Line], bool]:
    """The lines that went in, and whether those are all."""
    lines: dict[int, Line] = {}
    misses = 0
    for place, fact in current(db, permitted, places, at):
        later = lines.get(place.later or 0)
        if is_held(fact.whole()):
            continue
        # Alone, an old diet would pass for today's. Leaving out an allergy would be worse.
        is_alone = place.later and not later and not place.subject.startswith("health")
        if not is_alone and block.add_to_profile(fact, later.fact if later else None, spare):
            lines[fact.pk] = Line(fact, place.later)
        elif (misses := misses + 1) == MOST_MISSES:
            break
    return list(lines.values()), not misses


def current(
    db: apsw.Connection, permitted: Where, places: Sequence[Place], at: datetime
) -> Iterator[tuple[Place, QuotedRecord]]:
    """Read a few at a time, as a budget seldom holds them all. Any may have gone meanwhile."""
    places = [place for place in places if not place.is_repeated]
    for first in range(0, len(places), READ_AT_ONCE):
        some = places[first : first + READ_AT_ONCE]
        read = read_records(db, permitted, [place.pk for place in some])
        for place in some:
            fact = read.get(place.pk)
            if fact and evidence.validity(json.loads(fact.metadata), at) == "current":
                yield place, fact


def arrange(db: apsw.Connection, permitted: Where) -> tuple[list[Place], bool]:
    """With whether there may be more than were read."""
    standing = _FACTS & permitted & successors.is_current(permitted)
    rows = _newest(db, standing)
    if has_more := len(rows) == CANDIDATES:
        rows = list(dict.fromkeys(rows + _newest(db, _FILED_FIRST & standing)))
    return _arranged(db, rows), has_more


@cached(FIFOCache(REMEMBERED), key=lambda db, rows: hash(tuple(rows)), lock=Lock())
def _arranged(db: apsw.Connection, rows: list[tuple[int, str, int, int]]) -> list[Place]:
    """Comparing facts is the dear part, and they seldom change from one turn to the next."""
    return _in_order(_latest_first(read_records(db, Where(), [row[0] for row in rows])))


def later_words(
    db: apsw.Connection, permitted: Where, facts: Sequence[QuotedRecord], kept: Followed
) -> dict[int, QuotedRecord]:
    """By the pk of each of the facts that has one: the latest word on the same thing.

    `kept` holds what was worked out for each user, and is good until a permitted record changes.
    """
    later: dict[int, int] = {}
    for fact in facts:
        if fact.is_drawn or fact.key:
            if (key := hash(fact.user_id)) not in kept:
                kept[key] = _followed(db, permitted, fact.user_id)
            if after := kept[key].get(fact.pk):
                later[fact.pk] = after
    read = read_records(db, permitted, later.values()) if later else {}
    return {pk: read[after] for pk, after in later.items() if after in read}


def _followed(db: apsw.Connection, permitted: Where, user_id: str) -> dict[int, int]:
    places, _ = arrange(db, _owned_by(user_id) & permitted)
    return {place.pk: place.later for place in places if place.later}


def _owned_by(user_id: str | None) -> Where:
    audiences = f"{SHARED}, (SELECT pk FROM users WHERE user_id = ?)"
    return where(f"r.audience IN ({audiences}) AND r.user_id = ?", user_id, user_id)


def _newest(db: apsw.Connection, wanted: Where) -> list[tuple[int, str, int, int]]:
    sql = f"""SELECT pk, id, version, occurred_at FROM records r INDEXED BY facts_by_audience
        WHERE {wanted.sql} ORDER BY r.occurred_at DESC, r.pk DESC LIMIT {CANDIDATES}"""
    return [(pk, name, version, time) for pk, name, version, time in db.execute(sql, wanted.values)]


def _latest_first(facts: dict[int, QuotedRecord]) -> list[QuotedRecord]:
    return sorted(facts.values(), key=lambda fact: (fact.time, fact.pk), reverse=True)


def _in_order(latest_first: list[QuotedRecord]) -> list[Place]:
    """Health, name and wishes, then the newest of each other subject in turn."""
    person = _persons(latest_first)
    families: dict[str, list[QuotedRecord]] = {}
    said: set[tuple[object, ...]] = set()
    turns: Counter[str] = Counter()
    ranks: dict[int, tuple[int, int]] = {}
    places = []
    for fact in latest_first:
        stance = _stance(fact)
        saying = person[fact.speaker], *_saying(fact, stance)
        subject = _filed_under(fact, stance)
        peers = families.setdefault(stance.family, [])
        later = _later(fact, peers, person)
        rank = _TIERS.get(subject, len(_TIERS)), turns[subject] if fact.is_drawn else 0
        ranks[fact.pk] = max(rank, ranks[later.pk]) if later else rank
        if later and subject.startswith("health"):  # It keeps its place, and lifts the later one.
            ranks[fact.pk] = ranks[later.pk] = min(rank, ranks[later.pk])
        places.append(Place(fact.pk, subject, later.pk if later else None, saying in said))
        if saying not in said:
            peers.append(fact)
            turns[subject] += 1
            said.add(saying)
    return sorted(places, key=lambda place: ranks[place.pk])


def _later(
    fact: QuotedRecord, after: Sequence[QuotedRecord], person: dict[str | None, str | None]
) -> QuotedRecord | None:
    """`after` is latest first."""
    stance = _stance(fact)
    for other in after if fact.is_drawn or fact.key else ():
        if other.is_drawn and person[other.speaker] == person[fact.speaker]:
            related = (
                stances.follows(stance, _stance(other)) if fact.is_drawn else other.key == fact.key
            )
            if related and not _adds_nothing(fact, other):
                return other
    return None


def _adds_nothing(fact: QuotedRecord, other: QuotedRecord) -> bool:
    """It was said in the same breath, or says the same."""
    is_same = _saying(fact, _stance(fact)) == _saying(other, _stance(other))
    return is_same or fact.drawn_from == other.drawn_from


def _persons(facts: Sequence[QuotedRecord]) -> dict[str | None, str | None]:
    """By speaker. Where only one is ever named, words with no speaker are theirs."""
    named = {fact.speaker: fact.speaker.casefold() for fact in facts if fact.speaker}
    people = set(named.values())
    return {None: people.pop() if len(people) == 1 else None} | named


def _saying(fact: QuotedRecord, stance: Stance) -> tuple[object, ...]:
    """The same for two statements that say the same. On health, only the same words do."""
    if stance.subject.startswith("health") or not (stance.topics and fact.is_drawn):
        return (fact.text,)
    return stance.subject, stance.topics, stance.denies


def _stance(fact: QuotedRecord) -> Stance:
    return stances.stance_of(fact.text, _subject(fact))


def _subject(fact: QuotedRecord) -> str | None:
    return fact.about or _KEYED.get((fact.key or "").partition(".")[2])


def _filed_under(fact: QuotedRecord, stance: Stance) -> str:
    """Of a fact that no classifier filed, only health is guessed, and the key tells the rest."""
    if fact.is_drawn or _subject(fact) == stance.subject or stances.is_vital(stance.subject):
        return stance.subject
    return "instruction.replies" if "instruction" in (fact.key or "") else ""
