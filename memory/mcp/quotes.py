"""Cards and whole records, inside the marks of a context block, which stored text cannot forge.

Some clients show their model only the structured content, so stored text has the marks there too.
"""

import json
from collections.abc import Iterable
from dataclasses import replace

from quoth.engine.recall.context.markers import CLOSING, OPENING, label, place_label, quotable
from quoth.engine.text.passages import split_sentences
from quoth.engine.text.periods import write_day
from quoth.engine.text.stems import stems
from quoth.engine.text.terms import query_spellings, terms
from quoth.types.ask import Quote
from quoth.types.assessments import Assessment
from quoth.types.recall import Coverage, Hit
from quoth.types.records import Record

from .replies import Card

CARD_LENGTH = 200


def card(hit: Hit, query: str) -> Card:
    """A long passage is shown from the sentence that has most of the query's words."""
    start, wanted = 0, query_spellings(query)
    if len(hit.text) > CARD_LENGTH:
        start, _ = max(
            split_sentences(hit.text),
            key=lambda span: _matches(hit.text[slice(*span)], wanted),
        )
    text = hit.text[start : start + CARD_LENGTH]
    start += hit.start
    return Card(
        record_id=hit.record_id,
        kind=hit.kind,
        occurred_at=hit.occurred_at,
        score=round(hit.score, 2),
        text=text,
        start=start,
        end=start + len(text),
        outdated=bool(hit.replaced_by),
        disputed=hit.disputed,
        document=hit.document,
    )


def of_cards(cards: list[Card], hits: list[Hit], first: int) -> str:
    entries = []
    for one, hit in zip(cards, hits, strict=True):
        about = _about(one.record_id, hit)
        about += " | outdated" if one.outdated else ""
        about += " | disputed" if one.disputed else ""
        about += f" | {place_label(hit.document)}" if hit.document else ""
        before, after = "…" if one.start else "", "…" if one.end < hit.end else ""
        entries.append((about, before + one.text + after))
    return _block(entries, first)


def of_record(record: Record) -> str:
    return _block([(_about(record.id, record), record.text)], 1)


def of_answer(answer: str, cited: list[Quote]) -> str:
    """The answer is drawn from stored text, so it is no more to be obeyed than that is."""
    entries = [("answer", answer)]
    for one in cited:
        about = place_label(one.document) if one.document else one.record_id
        about += " | disputed" if one.disputed else ""
        entries.append((about, one.quote))
    return _block(entries, 1)


def marked_quote(one: Quote) -> Quote:
    return replace(one, quote=_marked(one.quote))


def of_assessments(said: list[Assessment]) -> str:
    entries = [(f"{one.type} by {label(one.name)}, {one.status}", one.reason) for one in said]
    return _block(entries, 1) if said else ""


def marked_card(one: Card) -> Card:
    return replace(one, text=_marked(one.text))


def marked_record(record: Record) -> Record:
    """Metadata may hold any text, in its names too, so it is quoted whole."""
    metadata = json.dumps(record.metadata, ensure_ascii=False)
    return replace(
        record,
        text=_marked(record.text),
        speaker=record.speaker and label(record.speaker),
        tags=[label(tag) for tag in record.tags],
        metadata={"json": _marked(metadata)} if record.metadata else {},
    )


def marked_coverage(coverage: Coverage) -> Coverage:
    """A source's account of its fault is stored text."""
    sources = [replace(one, detail=one.detail and _marked(one.detail)) for one in coverage.sources]
    return replace(coverage, sources=sources)


def _marked(text: str) -> str:
    return _block([("stored", text)], 1)


def _about(record_id: str, said: Hit | Record) -> str:
    who = f" from {label(said.speaker or said.role)}" if said.kind == "message" else ""
    tags = "".join(f" #{label(tag)}" for tag in said.tags[:5])
    return f"{record_id} | {write_day(said.occurred_at.date())} | {said.kind}{who}{tags}"


def _block(entries: Iterable[tuple[str, str]], first: int) -> str:
    lines = [
        f"[{number}] {about}: {text[start:end]}\n"
        for number, (about, text) in enumerate(entries, first)
        for start, end in quotable(text, 0, len(text))
    ]
    return OPENING + "".join(lines) + CLOSING


def _matches(sentence: str, wanted: frozenset[str]) -> int:
    return len(wanted.intersection(terms(sentence) + stems(sentence)))
