"""Turn a model's answer into records, keeping only what the messages bear out."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from quoth.types.common.clock import parse_end, parse_time
from quoth.types.records import DERIVED_FROM

from ...text.languages import is_english
from ..answers import ClaimedEntity, ClaimedFact, Compilation, Lessons, Supported
from ..tasks import CompileTask, Item
from . import keys
from .clauses import Clause
from .support import content, found_in, mostly_in, names_someone, specifics, telling

MOST_FACTS, MOST_LESSONS, MOST_QUOTES, MOST_NAMES = 48, 5, 4, 8
LONGEST_TEXT, LONGEST_NAME = 1000, 120
# How much of a text's telling words must have been said. The rest may be the model's own.
SHARES = {"fact": 0.75, "summary": 0.5, "lesson": 0.34}
ENTITY_TYPES = ("person", "organization", "place", "product")
_ALIKE = {mark: f"[{marks}]" for marks in ("'\u2018\u2019", '"\u201c\u201d') for mark in marks}

Fields = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Evidence:
    item: Item
    start: int
    end: int

    @property
    def words(self) -> str:
        return self.item["text"][self.start : self.end]


class Grounds:
    """The messages of one task. Each method that gives a record gives None for a baseless one."""

    def __init__(self, task: CompileTask) -> None:
        self.task, self.items = task, task["items"]
        self._terms = [content(item["text"]) for item in self.items]
        self._said = set().union(*self._terms)
        user_id = task["owner"].get("user_id") or ""
        self._user = user_id if user_id.isalpha() else ""  # Such an id may be the user's name.
        self._given = content(" ".join([self._user, *(i["speaker"] or "" for i in self.items)]))
        for item in self.items:
            self._given |= _date_terms(item["said_at"])
        self._hinted = telling(" ".join(hint["text"] for hint in task["hints"]))

    def compilation(self, answer: Compilation) -> list[Fields | None]:
        facts = [self.fact(claim, answer.entities) for claim in answer.facts[:MOST_FACTS]]
        facts += [None] * len(answer.facts[MOST_FACTS:])  # So that they count as dropped.
        keys.clear_shared([fact for fact in facts if fact])
        if answer.summary and answer.summary.text.strip() and self.task["summarize"]:
            return [*facts, self.overview("summary", answer.summary)]
        return facts

    def lessons(self, answer: Lessons) -> list[Fields | None]:
        lessons = [self.overview("lesson", one) for one in answer.lessons[:MOST_LESSONS]]
        return lessons + [None] * len(answer.lessons[MOST_LESSONS:])

    def overview(self, kind: str, statement: Supported) -> Fields | None:
        """A summary or a lesson. It may draw on any message shown, so each is a source of it."""
        evidence, wanted = self._evidence(statement), telling(statement.text)
        if not any(wanted & content(one.words) for one in evidence):
            return None
        if not self._is_borne_out(statement.text, SHARES[kind]):
            return None
        return _record(kind, statement.text, evidence, self.items)

    def fact(self, claim: ClaimedFact, entities: list[ClaimedEntity]) -> Fields | None:
        evidence, value = self._evidence(claim), telling(claim.value) or content(claim.value)
        dates = {name: _time(getattr(claim, name)) for name in ("event_at", "valid_until")}
        dated = set().union(*(_date_terms(date) for date in dates.values() if date))
        share = SHARES["fact"] if is_english(claim.text) else 0.6  # Fewer endings are known.
        if not value & content(claim.text) or not self._is_borne_out(claim.text, share, dated):
            return None
        claimed = Clause.around(claim.text, 0, len(claim.text), value)
        for one in evidence:
            if not mostly_in(value, content(one.words), 0.66):
                continue
            clause = Clause.around(one.item["text"], one.start, one.end, value)
            if not clause.agrees_with(claimed) or not self._is_meant(claimed, one, clause):
                continue
            holder = self._holder(one, clause)
            if holder is not None and not self._names_holder(holder, claimed, one, value):
                continue
            if subject := self._subject(claim, one, clause, holder):
                sources = self._sources(f"{claim.text} {claim.value} {subject}", evidence)
                about = {"subject": subject, "value": claim.value.strip()[:LONGEST_TEXT]}
                named = _entities(entities, claim.text, sources)
                return _record("fact", claim.text, evidence, sources) | {
                    "role": one.item["role"],
                    "key": None if clause.is_past else keys.of(claim, subject, holder),
                    "metadata": about | {"entities": named} | dates,
                }
        return None

    def _evidence(self, statement: Supported) -> list[Evidence]:
        """The quotes that are really there, provided that one is from a new message."""
        found = []
        for cited in statement.evidence[:MOST_QUOTES]:
            if not 1 <= cited.message <= len(self.items):
                continue
            item = self.items[cited.message - 1]
            if span := find_quote(item["text"], cited.quote):
                found.append(Evidence(item, *span))
        return found if any(one.item["new"] for one in found) else []

    def _is_borne_out(self, text: str, share: float, dated: set[str] | None = None) -> bool:
        """Whether its names and numbers were said, and this `share` of its telling words.

        Nothing may come from a hint: it would stay behind when that fact was erased.
        """
        known = self._said | self._given | (dated or set())
        if len(text) > LONGEST_TEXT:
            return False
        found, added = found_in(text, known)
        invented = (specifics(text) | (telling(text) & self._hinted)) - known
        return not invented and mostly_in(found | added, found, share)

    def _is_meant(self, claimed: Clause, one: Evidence, clause: Clause) -> bool:
        """All that the assistant says is kept as only its word, so it may well be a suggestion."""
        if one.item["role"] == "assistant":
            return True
        at = self.items.index(one.item)
        context = self.items[at - 1]["text"] if at else ""
        context = context if context.rstrip().endswith("?") else ""
        if not clause.is_first_person:
            context += f" {one.item['text']}"
        return clause.asserts(claimed, context)

    def _own_names(self, item: Item) -> set[str]:
        name = item["speaker"] or (self._user if item["role"] == "user" else "")
        return content(f"{item['role']} {name}")

    def _holder(self, one: Evidence, clause: Clause) -> set[str] | None:
        holder = None if one.item["role"] == "assistant" else clause.holder()
        return None if holder and holder <= self._own_names(one.item) else holder

    def _names_holder(
        self, holder: set[str], claimed: Clause, one: Evidence, value: set[str]
    ) -> bool:
        """What was said of another must name them, and not only after "the user is"."""
        words = claimed.before if "user" in content(claimed.before) else claimed.whole
        if not holder:
            return names_someone(words) or bool(self._holder(one, claimed))
        return bool(holder & (content(words) | (value & content(claimed.whole))))

    def _subject(
        self, claim: ClaimedFact, one: Evidence, clause: Clause, holder: set[str] | None
    ) -> str | None:
        """Who the fact is about, unless the words were said of, or by, someone else."""
        role, speaker = one.item["role"], one.item["speaker"]
        subject = " ".join(claim.subject.split())[:LONGEST_NAME]
        named, said = content(subject), content(claim.text)
        own = self._own_names(one.item)
        is_speaker = bool(named) and named <= own
        if role == "assistant":
            return (speaker or role) if is_speaker and said & own else None
        introduced = rf"\b(?:I['\u2019]m|I am|my name is|call me) {re.escape(subject)}\b"
        if is_speaker or any(re.search(introduced, i["text"], re.I) for i in self.items):
            return speaker or role
        is_first_person = holder is None and re.search(r"\bI\b", clause.nearest)
        present = content(clause.whole) if is_first_person else self._said | self._given
        if not telling(subject):  # Such as "the team", which speaks as "we".
            return subject if named and holder is None else None
        return subject if telling(subject) <= present else None

    def _sources(self, text: str, evidence: list[Evidence]) -> list[Item]:
        """The quoted messages, and any other that lent a word, so erasing it takes the fact."""
        sources = [one.item for one in evidence]
        _, lent = found_in(text, self._given.union(*(content(item["text"]) for item in sources)))
        for item, said in zip(self.items, self._terms, strict=True):
            if lent and lent & (found := found_in(text, said)[0]):
                sources.append(item)
                lent -= found
        return sources


def find_quote(text: str, quote: str) -> tuple[int, int] | None:
    """Where a model's quote stands, whatever it made of case, spacing and quotation marks."""
    if len(quote) > 4 * LONGEST_TEXT or not (words := quote.split()):
        return None
    pattern = r"\s+".join("".join(_ALIKE.get(c, re.escape(c)) for c in w) for w in words)
    # Not inside a word, or "vegan" would be found in "nonvegan".
    whole = rf"(?:(?<![a-z0-9])|(?![a-z0-9])){pattern}(?:(?![a-z0-9])|(?<![a-z0-9]))"
    match = re.search(whole, text, re.IGNORECASE)
    return match.span() if match else None


def _record(kind: str, text: str, evidence: list[Evidence], sources: list[Item]) -> Fields:
    spans = [(one.item["id"], one.item["start"], one) for one in evidence]
    return {
        "kind": kind,
        "text": " ".join(text.split()),
        "occurred_at": max((item["said_at"] for item in sources), key=parse_time),
        "citations": [
            {"record_id": record, "start": offset + one.start, "end": offset + one.end}
            for record, offset, one in spans
        ],
        "links": [
            {"type": DERIVED_FROM, "record_id": record}
            for record in dict.fromkeys(item["id"] for item in sources)
        ],
    }


def _entities(entities: list[ClaimedEntity], text: str, sources: list[Item]) -> list[Fields]:
    """Those that the fact names, by the names that its own sources use."""
    said = set().union(*(content(f"{item['speaker'] or ''} {item['text']}") for item in sources))
    mentioned, kept = content(text), {}
    for entity in entities[:MOST_FACTS]:
        given = dict.fromkeys(n.strip() for n in [entity.name, *entity.aliases[:MOST_NAMES]])
        names = [n for n in given if len(n) <= LONGEST_NAME and telling(n) and content(n) <= said]
        if any(content(name) <= mentioned for name in names):
            kind = entity.type.lower() if entity.type.lower() in ENTITY_TYPES else "other"
            kept[names[0]] = {"name": names[0], "type": kind, "aliases": names[1:]}
    return list(kept.values())[:MOST_NAMES]


def _time(text: str | None) -> str | None:
    with suppress(ValueError):
        return parse_end(text).isoformat()
    return None


def _date_terms(moment: str) -> set[str]:
    day = datetime.fromisoformat(moment)
    return content(f"{day:%Y %m %d %B %A} {day.day} {day.date()}")
