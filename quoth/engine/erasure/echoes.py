"""Find the turns that likely repeat what is about to be erased, as an assistant's reply often does.

They are records of their own, so an erasure only names them. It goes by words, not by meaning.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import apsw

from quoth.types import limits

from ..db import access
from ..db.access import Actor
from ..db.sql import Where, where
from ..records import reads, selections
from ..text.passages import split_sentences
from ..text.terms import telling_terms
from ..text.word_classes import FRAMING, SMALL_TALK

TURNS_AFTER, TURNS_BEFORE = 20, 2
MOST = limits.RECORDS_PER_WRITE  # So that their ids fit in one selection.
CHARACTERS = 20_000  # Read of each turn.
_FILLER = FRAMING | SMALL_TALK
_SAID = "r.kind IN ('message', 'note')"


def find(db: apsw.Connection, actor: Actor, records: Sequence[int]) -> list[int]:
    """Only among what the actor could erase as well, so hidden turns make no difference."""
    chosen, found = set(records), set[int]()
    words: dict[int, set[str]] = {}
    near = access.readable(actor) & access.writable(actor) & where(_SAID)
    sources = selections.pks(db, selections.among(records[-MOST:]) & where(_SAID))
    for source in sources:
        after, before = _around(db, source, near)
        if not (others := [pk for pk in after + before if pk not in chosen]):
            continue
        words |= {pk: _words(_text(db, pk)) for pk in others if pk not in words}
        text = _text(db, source)
        sentences = [_words(text[start:end]) for start, end in split_sentences(text)]
        found.update(pk for pk in others if any(_repeats(words[pk], one) for one in sentences))
        if after and after[0] not in chosen:
            elsewhere = set[str]().union(*(words[pk] for pk in before if pk not in chosen))
            if _answers(words[after[0]], set[str]().union(*sentences), elsewhere):
                found.add(after[0])
    derived = selections.pks(db, selections.derived_from(records)) if found else []
    return sorted(found.difference(derived))[:MOST]


def _repeats(turn: set[str], sentence: set[str]) -> bool:
    """It has half of the sentence's words, or a number or code from it."""
    common = turn & sentence
    return len(common) >= max(2, len(sentence) / 2) or any(map(_is_code, common))


def _answers(reply: set[str], said: set[str], said_before: set[str]) -> bool:
    """Less will do in the very next turn: two words, or one that was new to the chat."""
    common = reply & said
    return len(common) > 1 or bool(common - said_before)


def _is_code(word: str) -> bool:
    return len(word) > 2 and any(map(str.isdigit, word))


def _words(text: str) -> set[str]:
    return telling_terms(text) - _FILLER


def _text(db: apsw.Connection, pk: int) -> str:
    sql = f"SELECT substr(v.text, 1, {CHARACTERS}) FROM records r {reads.LATEST} WHERE r.pk = ?"
    return str(db.execute(sql, (pk,)).get)


def _around(db: apsw.Connection, pk: int, near: Where) -> Iterator[list[int]]:
    """The turns after it, then those before, nearest first. Those of no session count as one."""
    sql = "SELECT session_id, user_id, occurred_at, pk FROM records WHERE pk = ?"
    place = db.execute(sql, (pk,)).get
    for side, order, most in ((">", "ASC", TURNS_AFTER), ("<", "DESC", TURNS_BEFORE)):
        rows: Any = db.execute(
            f"""SELECT r.pk FROM records r INDEXED BY records_by_session
            WHERE r.session_id = ? AND r.user_id = ? AND (r.occurred_at, r.pk) {side} (?, ?)
                AND {near.sql}
            ORDER BY r.occurred_at {order}, r.pk {order} LIMIT {most}""",
            (*place, *near.values),
        )
        yield [row[0] for row in rows]
