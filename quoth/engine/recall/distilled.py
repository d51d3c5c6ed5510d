"""Facts in a recall: which come back, what they do for their sources, and what they outdate."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import apsw
import numpy as np

from quoth.types.recall import Fact
from quoth.types.records import DERIVED_FROM, DISTILLED_KINDS

from ..db.sql import Where, negated, one_of, where
from ..facts import evidence, profile, successors
from ..facts.stances import ABOUT
from ..records.reads import LATEST
from . import slices
from .context.block import Block, Excerpt
from .index.arrays import Ints, places_of
from .index.view import View
from .ranking.shortlist import Shortlist
from .slices import Slice

LIFTING = 10  # So many of the best candidates lift what they are linked to,
LIFTED_TO = -1.0  # to this far below themselves.
HITS_WITH_STATEMENTS = 3  # So many of the best hits have theirs listed among the facts.
SHARE_OF_BUDGET = 0.25

_WRITTEN = where(successors.WRITTEN.format("r"))


def lifted(
    db: apsw.Connection, permitted: Where, view: View, ranked: Shortlist, skip: Ints
) -> Shortlist:
    """A fact may use the question's words where its source does not, and the other way round."""
    top = ranked.positions[:LIFTING]
    records = view.take("record", top).tolist()
    best = dict(zip(records[::-1], ranked.totals[: len(records)].tolist()[::-1], strict=True))
    linked = _cited_passages(db, list(best)) if view.take("is_distilled", top).any() else []
    if pairs := evidence.drawn_from(db, permitted & _WRITTEN, best):
        firsts = slices.first_passages(db, [fact for fact, _ in pairs])
        linked += [(source, firsts[fact]) for fact, source in pairs]
    floors: dict[int, float] = {}
    for record, passage in linked:
        floors[passage] = max(floors.get(passage, -1e9), best[record] + LIFTED_TO)
    if not floors:
        return ranked
    positions = np.setdiff1d(places_of(list(floors), view.column("passage")), skip)
    passages = view.take("passage", positions).tolist()
    return ranked.raised({int(at): floors[pk] for at, pk in zip(positions, passages, strict=True)})


def _cited_passages(db: apsw.Connection, derived: list[int]) -> list[Any]:
    """A summary cites much of a session, and lifts none of it."""
    wanted = one_of("r.pk", derived)
    return db.execute(
        f"""
        SELECT r.pk, min(p.pk) FROM records r
        CROSS JOIN links k ON k.record = r.pk AND k.type = '{DERIVED_FROM}'
        LEFT JOIN citations c ON c.record = r.pk AND c.source = k.target
        CROSS JOIN passages p ON p.record = k.target AND p.end > ifnull(c.start, 0)
        WHERE r.kind IN ('fact', 'lesson') AND {wanted.sql} AND {_WRITTEN.sql}
        GROUP BY r.pk, k.target, c.start
        """,
        wanted.values,
    ).fetchall()


def _with_vital_facts(db: apsw.Connection, sources: Iterable[int], gone: Iterable[int]) -> set[int]:
    """Those that state a current allergy or name. Calling one outdated would cast doubt on that."""
    wanted = one_of("k.target", sources) & negated(one_of("r.pk", gone))
    sql = f"""SELECT k.target FROM links k CROSS JOIN records r ON r.pk = k.record {LATEST}
        WHERE k.type = '{DERIVED_FROM}' AND r.kind = 'fact' AND r.status = 'active' AND (
            r.key LIKE '%allerg%' OR r.key LIKE '%.name' OR v.metadata ->> '{ABOUT}' LIKE 'health%'
        ) AND {wanted.sql}"""
    return {row[0] for row in db.execute(sql, wanted.values)}


@dataclass(slots=True)
class Distilled:
    """The facts of one recall. The default is that of a memory that has none."""

    facts: list[Fact] = field(default_factory=list)
    replacements: dict[int, list[Slice]] = field(default_factory=dict)
    """By a record's pk: the current facts that replace it, or replace what was drawn from it."""
    _current: list[Slice] = field(default_factory=list)

    @classmethod
    def gather(
        cls,
        db: apsw.Connection,
        permitted: Where,
        ranked: list[tuple[Slice, float]],
        quoted: Iterable[Slice],
        hits: Mapping[int, float],
        at: datetime,
        *,
        reader: str | None,
        any_written: bool,
        followed: profile.Followed,
    ) -> "Distilled":
        """`quoted` is what else the reply may show, and `hits` the scores of some of those."""
        if best := list(hits)[:HITS_WITH_STATEMENTS]:
            ranked = [
                (found, score)
                for found, score in ranked
                if found.source.is_written or found.source.drawn_from in best
            ]
        passages = {found.source.pk: found for found, _ in ranked}
        scores = {found.source.pk: score for found, score in ranked}
        shown = {found.source.pk: found.source.kind for found in quoted}
        pairs = evidence.drawn_from(db, permitted, shown) if any_written else []
        pairs += [
            (pk, pk) for pk in {*passages, *(pk for pk in shown if shown[pk] in DISTILLED_KINDS)}
        ]
        if not (pairs if any_written else passages):
            return cls()
        gone = (
            successors.displaced(db, permitted, {fact for fact, _ in pairs}) if any_written else {}
        )
        if missing := {old.by for old in gone.values()} - passages.keys():
            firsts = list(slices.first_passages(db, missing).values())
            read = slices.read_passages(db, permitted, firsts)
            passages |= {found.source.pk: found for found in read.values()}
        replacements: dict[int, list[Slice]] = {}
        for fact, record in pairs:
            if (old := gone.get(fact)) is None or old.by not in passages:
                continue
            is_superseded = old.how == "superseded"
            if is_superseded and passages[old.by] not in replacements.setdefault(record, []):
                replacements[record].append(passages[old.by])
            # What replaces a match is as good a match, and is never left out.
            if (record in hits or record in scores) and (is_superseded or fact == record):
                score = max(scores.get(record, 0), hits.get(record, 0))
                scores[old.by] = max(scores.get(old.by, 0), score)
        if replacements:
            for record in _with_vital_facts(db, replacements, gone):
                replacements.pop(record, None)
        kept = [pk for pk in scores if pk not in gone or gone[pk].how == "superseded"]
        later = profile.later_words(db, permitted, [passages[pk].source for pk in kept], followed)
        for pk, after in later.items():  # It is as good a match, and comes first.
            kept += [] if after.pk in kept else [after.pk]
            passages.setdefault(after.pk, after.whole())
            scores[after.pk] = max(scores.get(after.pk, 0), scores[pk])
        behind = gone.keys() | later.keys()
        kept.sort(key=lambda pk: (passages[pk].source.kind != "lesson", -scores[pk], pk in behind))
        listed = [passages[pk] for pk in kept]
        found = evidence.describe(
            db, listed, gone, at=at, reader=reader, scores=scores, later=later
        )
        current = [one for one, fact in zip(listed, found, strict=True) if fact.status == "current"]
        on_top = {after.pk for pk, after in later.items() if passages[pk].source.drawn_from in hits}
        worth = [f for f in current if f.source.pk in on_top or f.source.is_written or not hits]
        return cls(found, replacements, worth)

    def pack(self, block: Block, to_be_quoted: Iterable[Slice]) -> None:
        """Within their share of the budget, and not where a message is about to say the same."""
        if not self._current:
            return
        texts = [passage.text for passage in to_be_quoted]
        spare = int((1 - SHARE_OF_BUDGET) * block.room) if texts else 0
        for fact in self._current:
            if fact.source.kind == "lesson" or not any(fact.text in text for text in texts):
                block.add(Excerpt.of(fact), spare)
