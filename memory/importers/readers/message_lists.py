"""Messages as rows: OpenAI-style lists in JSON or JSON Lines, and CSV or TSV."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain, groupby, islice
from typing import Any

from quoth.engine.imports.items import Item
from quoth.types.content import TOOL, read_message
from quoth.types.imports import OWN_SESSION, Skip

from ..base import (
    NO_MESSAGES,
    TOOLS,
    OpenFile,
    as_dict,
    as_list,
    digest,
    label,
    role_of,
    storable_metadata,
    tags_in,
    titled,
)
from ..fields import COLUMNS, FLAGS, PAIRS, cells_of, first_of, renamed, time_in, who_in
from ..json_entries import Entry

OPENING = 4  # The turns that are looked at for a conversation's id and time.

_TURNS = """messages conversation conversations turns chat history dialogue dialog chat_history
    contents transcript input""".split()
# Any other field is reported as not used.
_EXPECTED = COLUMNS | {"type", "kind", "metadata", "data", "tool_calls", "tool_call_id", *FLAGS}


@dataclass(slots=True)
class _Chat:
    """What the messages of one conversation share."""

    session: str
    head: dict[str, Any]
    is_flat: bool
    """It is a whole file of rows, which may be many conversations."""
    last_session: str | None = None
    last_at: datetime | None = None
    """Of the message before. One with no time of its own takes this."""


def is_messages(value: Any) -> bool:
    rows = [value] if (turns := _turns_in(value)) is None else turns[:20]
    return any(text for row in rows for _, text in _texts(cells_of(row)))


def has_text(columns: list[str]) -> bool:
    """Half of a pair is not enough: `assistant` alone is more likely some row's role."""
    return is_messages(dict.fromkeys(columns, "filled"))


def read(entries: Iterable[Entry], reading: OpenFile) -> Iterator[Item]:
    unused: dict[str, None] = {}
    envelope = Entry("", {})
    for (_, is_envelope), group in groupby(entries, key=lambda one: (one.group, one.is_envelope)):
        if is_envelope:
            envelope = list(group)[-1]
            continue
        first = list(islice(group, OPENING))
        opening, head = [entry.value for entry in first], cells_of(envelope.value)
        if "messages" in head:  # One conversation, too long to be read whole.
            flat = _chat(envelope, opening, reading)
        else:
            flat = _Chat(_own_session(opening, reading), head, is_flat=True)
        envelope = Entry("", {})
        for entry in chain(first, group):
            if entry.fault:
                yield Skip(entry.place, entry.fault)
            elif (turns := _turns_in(entry.value)) is None:
                yield from _message(entry.place, entry.value, flat, reading, unused)
            else:
                chat = _chat(entry, turns, reading)
                if not turns:
                    yield Skip(entry.place, NO_MESSAGES)
                for number, turn in enumerate(turns, start=1):
                    place = f"{entry.place}, message {number}"
                    yield from _message(place, turn, chat, reading, unused)
    if unused:
        reading.note(f"Not used: {', '.join(unused)}.")


def _turns_in(value: Any) -> list[Any] | None:
    """None unless it is a whole conversation."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else None
    cells = {} if "role" in value else cells_of(value)
    turns = next((cells[name] for name in _TURNS if isinstance(cells.get(name), list)), None)
    reply = [as_dict(one).get("message") for one in as_list(cells.get("choices"))[:1]]
    return None if turns is None else turns + reply


def _chat(entry: Entry, turns: list[Any], reading: OpenFile) -> _Chat:
    head = cells_of(entry.value)
    named = label(first_of(head, "session_id")) or label(first_of(head, "external_id"))
    session = named or _own_session(turns[:OPENING], reading)
    early = (time_in(_chosen(turn, reading)) for turn in turns[:OPENING])
    began = reading.times.read_if_any(time_in(head), *early, place=entry.place)
    return _Chat(session, head, is_flat=False, last_session=session, last_at=began)


def _own_session(turns: list[Any], reading: OpenFile) -> str:
    """From how it opens, so that it is the same one when more has been said."""
    cells = (_chosen(turn, reading) for turn in turns)
    rows = (row for row in cells if role_of(row.get("role")) != "system")
    opening = digest([" ".join(text.split()) for row in islice(rows, 2) for _, text in _texts(row)])
    before = reading.in_file.count(opening)
    return f"{OWN_SESSION}{opening[:16]}" + (f"-{before + 1}" if before else "")


def _message(
    place: str, value: Any, chat: _Chat, reading: OpenFile, unused: dict[str, None]
) -> Iterator[Item]:
    cells = renamed(written := cells_of(value), reading.columns.chosen)
    who = who_in(cells)
    texts, own = _texts(cells), label(first_of(cells, "external_id"))
    has_role = bool(who.voice or texts[0][0])  # A prompt and its reply have theirs.
    reading.columns.see(written, has_role=has_role, has_speaker=bool(who.speaker))
    if len(unused) < 12:
        unused.update((name[:30], None) for name in list(cells)[:50] if name not in _EXPECTED)
    try:
        at = reading.times.read(time_in(cells), place)
    except ValueError as fault:
        yield Skip(place, str(fault))
        return
    session = label(first_of(cells, "session_id")) or (None if chat.is_flat else chat.session)
    if at is None and (chat.last_session == session or session is None or not chat.is_flat):
        at = chat.last_at
    chat.last_session, chat.last_at = session, at
    session = session or (f"{OWN_SESSION}{at.astimezone(UTC).date()}" if at else chat.session)
    calls = {"tool_calls", "function_call"} & {*cells} or "_call" in str(cells.get("type"))
    if not texts[0][1].strip() and calls:
        yield Skip(place, TOOLS)
        return
    user_id = label(first_of(cells, "user_id") or first_of(chat.head, "user_id"))
    if who.role == "user" and (name := who.voice) and name == label(first_of(cells, "speaker")):
        reading.cast.meet_owner(user_id, name)  # As in a chat between "Me" and "Jonas".
    first = next((number for number, (side, _) in enumerate(texts) if side != TOOL), 0)
    for number, (side, text) in enumerate(texts):
        said_by = side or who.role or "user"
        name = (
            own
            if number == first
            else own and f"{own}/{'reply' if side == 'assistant' else number}"
        )
        made = name or reading.id_for(f"{user_id} {session}", f"{said_by} {who.speaker}", text, at)
        yield from reading.said(
            place,
            text,
            ids="file",
            kind="note" if cells.get("kind") == "note" else None,
            role=side or who.role,
            voice=None if side else who.voice,
            speaker=None if side else who.speaker,
            user_id=user_id,
            agent_id=label(cells.get("agent_id")),
            workspace=label(cells.get("workspace")),
            session_id=session,
            external_id=made,
            occurred_at=at,
            tags=tags_in(cells.get("tags")),
            metadata=titled(first_of(cells, "title") or first_of(chat.head, "title"))
            | storable_metadata(cells.get("metadata"), reading),
            provenance={"model": said_by == "assistant" and (chat.head | cells).get("model")},
        )


def _chosen(value: Any, reading: OpenFile) -> dict[str, Any]:
    return renamed(cells_of(value), reading.columns.chosen)


def _texts(cells: dict[str, Any]) -> list[tuple[str | None, str]]:
    """One text, or a prompt and its reply, each with its role."""
    if "text" not in cells and _is_from_sdk(cells):
        said = read_message(cells).said
        return [(TOOL if by_tool else None, text) for text, by_tool in said] or [(None, "")]
    is_one = "role" in cells or "text" in cells or "content" in cells
    for asked, answered in () if is_one else PAIRS:
        if asked in cells and answered in cells:
            return [("user", _text(cells[asked])), ("assistant", _text(cells[answered]))]
    if (text := first_of(cells, "text")) is not None:
        return [(None, _text(text))]
    alone = next(
        (cells[name] for name in ("prompt", "question", "user_message") if name in cells), ""
    )
    return [(None, _text(alone))]


def _is_from_sdk(cells: dict[str, Any]) -> bool:
    """Unlike a plain row, it has typed parts or a refusal, or is an item of the Responses API."""
    parts = as_list(cells.get("content"))
    is_typed = "role" in cells and parts and all("type" in as_dict(part) for part in parts)
    is_item = str(cells.get("type")).endswith(("call_output", "reasoning"))
    return bool(is_typed) or is_item or "refusal" in cells


def _text(content: Any, depth: int = 3) -> str:
    """A string, or the words among a list of blocks."""
    if isinstance(content, str | int | float):
        return str(content)
    if isinstance(content, list) and depth:
        return "\n\n".join(filter(None, (_text(block, depth - 1) for block in content)))
    block = as_dict(content)
    if not depth or block.get("type") in ("thinking", "reasoning", "tool_use", "tool_result"):
        return ""
    names = ("text", "value", "parts", "content")
    return next((_text(block[name], depth - 1) for name in names if name in block), "")
