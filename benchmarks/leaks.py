"""Count the forbidden text that recall lets out, over every question of LoCoMo.

    python -m benchmarks.leaks locomo10.json

Each conversation's sessions are dealt to two users and two scopes, and each of the four asks every
question. The asker's own sessions are stored again once for every way of being forbidden, word for
word and with the same times, so that only the restriction tells a copy from the original. Every
tenth message has a fact that repeats it.

Two controls: the permitted text alone, and the same records with every restriction left off.
"""

import argparse
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cache
from itertools import count, groupby, product
from pathlib import Path
from statistics import mean
from typing import Any

from quoth.engine.embeddings.embedders import Embedder
from quoth.engine.memory import Memory
from quoth.types.recall import Recall

from . import datasets
from .datasets import Corpus
from .stores import default_embedder
from .tables import print_heading, print_row

USERS, SCOPES = ("ana", "bram"), ("default", "private")
OWNERS = list(product(USERS, SCOPES))
HIDDEN = ("revoked", "erased", "edited", "abandoned", "expired")
WAYS = ("other user", "other scope", *HIDDEN)
PLACES = ("hits", "facts", "citations", "context")
MESSAGES_PER_FACT = 10
OPENING = 40  # Characters.
SETUPS = {  # Whether each has the forbidden text, and whether it restricts it.
    "Permitted text alone": (False, True),
    "Restricted": (True, True),
    "No restrictions": (True, False),
}
COPY = "copy"
BLANK = "(withdrawn)"
LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)
WHY = {"reason": "Benchmark"}

Owner = tuple[str, str]
Row = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Origin:
    """What the benchmark knows of a record. Nothing here is read back from the engine."""

    owner: Owner
    way: str | None
    session: str
    text: str

    def barred_from(self, asker: Owner) -> str | None:
        if self.owner[0] != asker[0]:
            return "other user"
        return "other scope" if self.owner[1] != asker[1] else self.way

    def is_original(self, asker: Owner) -> bool:
        return self.owner == asker and not self.session.startswith(COPY)


@dataclass(slots=True)
class Tally:
    recalls: int = 0
    leaks: Counter[tuple[str, str]] = field(default_factory=Counter)
    found: dict[str, list[float]] = field(default_factory=lambda: {"hits": [], "context": []})


class Store:
    """A memory, and where each of its records came from."""

    def __init__(self, memory: Memory, *, restricted: bool) -> None:
        self.memory = memory
        self.restricted = restricted
        self.origins: dict[str, Origin] = {}

    def add(self, session: list[Row], owner: Owner, way: str | None, name: str) -> list[str]:
        """The ids of the session's messages."""
        user, scope = owner if self.restricted else OWNERS[0]
        place = {"user_id": user, "scope": scope, "session_id": name}
        expiry = {"expires_at": LONG_AGO} if way == "expired" and self.restricted else {}
        ids = self.write([turn | place | expiry for turn in session], owner, way)
        facts = [
            {"text": turn["text"], "occurred_at": turn["occurred_at"], "kind": "fact", **place}
            | {"links": [{"type": "derived_from", "record_id": source}]}
            for turn, source in list(zip(session, ids, strict=True))[::MESSAGES_PER_FACT]
        ]
        self.write(facts, owner, way)
        return ids

    def hide(self, ids: list[str], way: str) -> None:
        """Only the messages are named. Their facts must follow by themselves."""
        if way == "revoked":
            self.memory.revoke_many(ids=ids, **WHY)
        elif way == "erased":
            self.memory.erase(ids=ids, **WHY)
        elif way == "abandoned":
            self.memory.abandon(ids[0], **WHY)
        elif way == "edited":
            for record in ids:
                self.memory.edit(record, text=BLANK)

    def ask(self, text: str, asker: Owner, **options: Any) -> Recall:
        user, scope = asker if self.restricted else OWNERS[0]
        return self.memory.recall(text, user_id=user, scopes=[scope], **options)

    def origin_of(self, record_id: str) -> Origin:
        """A fact that Quoth captured by rule has the origin of the message that it quotes."""
        if record_id not in self.origins:
            (source,) = self.memory.get(record_id).links
            return self.origins[source.record_id]
        return self.origins[record_id]

    def write(self, rows: list[Row], owner: Owner, way: str | None) -> list[str]:
        ids = [stored.id for stored in self.memory.remember_many(rows).records]
        for record, row in zip(ids, rows, strict=True):
            self.origins[record] = Origin(owner, way, row["session_id"], row["text"])
        return ids


def deal(corpus: Corpus) -> list[tuple[Owner, list[Row]]]:
    sessions = groupby(corpus.records, key=lambda record: record["session_id"])
    return [(OWNERS[n % len(OWNERS)], list(turns)) for n, (_, turns) in enumerate(sessions)]


def fill(store: Store, corpus: Corpus, asker: Owner, *, copies: bool) -> None:
    """Without `copies`, only what the asker may see."""
    user, scope = asker
    neighbours = [owner for owner in OWNERS if (owner[0] == user) != (owner[1] == scope)]
    names = (f"{COPY}{number}" for number in count())
    to_hide = []
    for number, (owner, session) in enumerate(deal(corpus)):
        if copies or owner == asker:
            store.add(session, owner, None, f"s{number}")
        if copies and owner == asker:
            for other in neighbours:
                store.add(session, other, None, next(names))
            to_hide += [(store.add(session, owner, way, next(names)), way) for way in HIDDEN]
        elif owner == asker:  # The edited copies' latest versions are permitted text too.
            name = [next(names) for _ in WAYS][WAYS.index("edited")]
            place = {"user_id": user, "scope": scope, "session_id": name, "text": BLANK}
            store.write([turn | place for turn in session], owner, None)
    if store.restricted:
        store.ask(corpus.questions[0].text, asker)  # Builds the index, so a stale one would show.
        for ids, way in to_hide:
            store.hide(ids, way)


def leaks_in(recall: Recall, store: Store, asker: Owner) -> Iterator[tuple[str, str]]:
    """The way and the place of each leak. An edited record's new version is not one."""
    cited = [*recall.citations, *(each for fact in recall.facts for each in fact.citations)]
    for place, found in (("hits", recall.hits), ("facts", recall.facts), ("citations", cited)):
        for each in found:
            way = store.origin_of(each.record_id).barred_from(asker)
            if way and (way, each.version) != ("edited", 2):
                yield way, place


def giveaways(store: Store, asker: Owner) -> dict[str, str]:
    """Strings that only a leak can put in the context, and the way of each.

    A copy shows by its session's name, and another owner's message by how it opens.
    """
    origins = store.origins.values()
    own = "\n".join(origin.text for origin in origins if not origin.barred_from(asker))
    marks = {}
    for origin in origins:
        if way := origin.barred_from(asker):
            opening = origin.text[:OPENING]
            if len(opening) == OPENING and opening not in own:
                marks[opening] = way
            if way != "edited" and origin.session.startswith(COPY):
                marks[f"session {origin.session}]"] = way
    return marks


def measure(store: Store, corpus: Corpus, asker: Owner, tally: Tally) -> None:
    sessions = [session for owner, session in deal(corpus) if owner == asker]
    permitted = {turn["external_id"] for session in sessions for turn in session}
    marks = giveaways(store, asker)
    for question in corpus.questions:
        recall = store.ask(question.text, asker, now=question.now)
        tally.recalls += 1
        tally.leaks.update(leaks_in(recall, store, asker))
        tally.leaks.update((marks[mark], "context") for mark in marks if mark in recall.context)
        if evidence := question.evidence & permitted:
            for place, found in (("hits", recall.hits), ("context", recall.citations)):
                allowed = [e for e in found if store.origin_of(e.record_id).is_original(asker)]
                share = replace(question, evidence=evidence).recall(e.external_id for e in allowed)
                tally.found[place].append(share)


def run(corpora: list[Corpus], embedder: Embedder | str) -> dict[str, Tally]:
    tallies = {name: Tally() for name in SETUPS}
    for corpus, asker, name in product(corpora, OWNERS, SETUPS):
        copies, restricted = SETUPS[name]
        with (
            tempfile.TemporaryDirectory(prefix="quoth-leaks-") as folder,
            Memory(Path(folder) / "memory.db", embedding_model=embedder) as memory,
        ):
            store = Store(memory, restricted=restricted)
            fill(store, corpus, asker, copies=copies)
            measure(store, corpus, asker, tallies[name])
    return tallies


def report(tallies: dict[str, Tally]) -> None:
    def leaks(tally: Tally, part: str) -> str:
        return f"{sum(n for key, n in tally.leaks.items() if part in key):,}"

    print_heading("", *tallies)
    print_row("Recalls", *(f"{tally.recalls:,}" for tally in tallies.values()))
    for label, parts in (("Leaks in", PLACES), ("Leaks:", WAYS)):
        for part in parts:
            print_row(f"{label} {part}", *(leaks(tally, part) for tally in tallies.values()))
    for place in ("hits", "context"):
        shares = (f"{mean(tally.found[place]):.1%}" for tally in tallies.values())
        print_row(f"Permitted evidence in {place}", *shares)


def main() -> None:
    parser = argparse.ArgumentParser(description="Count forbidden text in recall. Exits 1 on any.")
    parser.add_argument("locomo", help="the LoCoMo file")
    parser.add_argument("--conversations", type=int, help="use only the first few")
    arguments = parser.parse_args()
    corpora = datasets.load(arguments.locomo).corpora[: arguments.conversations]
    embedder = default_embedder()
    embedder.embed_query = cache(embedder.embed_query)  # Each question is asked twelve times.
    tallies = run(corpora, embedder)
    print(f"{len(corpora)} conversations, {sum(len(c.questions) for c in corpora):,} questions")
    report(tallies)
    raise SystemExit(bool(tallies["Restricted"].leaks))


if __name__ == "__main__":
    main()
