"""Messages as rows: OpenAI-style lists in JSON or JSON Lines, and CSV or TSV."""

import re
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
from ..json_entries import Entry
from ..tables import column_name

# The names that each field goes by. Of two that a row has, the first is taken.
_NAMES = {
    "text": """text content message body msg message_text message_content message_body text_content
        contents utterance memory parts value note comment chat_message messages nachricht inhalt
        mensaje texto texte contenu contenido messaggio testo mensagem bericht tekst""",
    "role": """role author_role sender_role message_role speaker_role sender_type author_type
        rolle rol rôle ruolo""",
    "speaker": """speaker speaker_name sender_name author_name display_name from_name sender author
        from name username user_name user who participant person sent_by absender autor auteur
        sprecher von remitente expéditeur""",
    "at": """occurred_at timestamp time_stamp datetime date_time created_at create_time sent_at
        message_date message_time created_time timestamp_utc timestamp_ms time_utc date_utc
        date_sent created sent when ts date day time datum zeitstempel zeit uhrzeit fecha
        hora heure""",
    "session_id": """session_id conversation_id thread_id chat_id dialogue_id dialog_id conv_id
        ticket_id session conversation thread chat channel_id channel room ticket""",
    "external_id": "external_id message_id msg_id id uuid",
    "user_id": "user_id userid",
    "title": "title conversation_title subject",
}
NAMES = {field: names.split() for field, names in _NAMES.items()}
PAIRS = [
    pair.split("/")
    for pair in """prompt/response prompt/completion prompt/answer question/answer question/response
    query/response input/output instruction/output instruction/response user/assistant user/bot
    human/ai human/assistant user_message/assistant_message user_message/bot_response
    user_message/assistant_response user_message/ai_response message/response""".split()
]
KEY_COLUMNS = (*NAMES["text"], *(second for _, second in PAIRS))
COLUMNS = frozenset(chain(*NAMES.values(), *PAIRS, ["agent_id", "workspace", "tags", "model"]))

OPENING = 4  # The turns that are looked at for a conversation's id and time.

_TURNS = """messages conversation conversations turns chat history dialogue dialog chat_history
    contents transcript input""".split()
_BARE_ROLES = ("user", "assistant", "system", "tool", "human", "gpt")  # No speaker's name.
_CLOCKS = ("time", "zeit", "uhrzeit", "hora", "heure")
_DAYS = ("message_date", "date_utc", "date_sent", "date", "day", "datum", "fecha")
_BARE_CLOCK = re.compile(r"\D{0,4}\d\d?:\d\d[\d:.]*(?: ?[+-][\d:]{2,5}|\D{0,8})")
# Any other field is reported as not used.
_EXPECTED = COLUMNS | {"type", "kind", "metadata", "data", "tool_calls", "tool_call_id"}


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
    return any(text for row in rows for _, text in _texts(_cells(row)))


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
        opening, head = [entry.value for entry in first], _cells(envelope.value)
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
    cells = {} if "role" in value else _cells(value)
    turns = next((cells[name] for name in _TURNS if isinstance(cells.get(name), list)), None)
    reply = [as_dict(one).get("message") for one in as_list(cells.get("choices"))[:1]]
    return None if turns is None else turns + reply


def _chat(entry: Entry, turns: list[Any], reading: OpenFile) -> _Chat:
    head = _cells(entry.value)
    named = label(_first(head, "session_id")) or label(_first(head, "external_id"))
    session = named or _own_session(turns[:OPENING], reading)
    early = (_time_in(_cells(turn)) for turn in turns[:OPENING])
    began = reading.times.read_if_any(_time_in(head), *early, place=entry.place)
    return _Chat(session, head, is_flat=False, last_session=session, last_at=began)


def _own_session(turns: list[Any], reading: OpenFile) -> str:
    """From how it opens, so that it is the same one when more has been said."""
    rows = (row for row in map(_cells, turns) if role_of(row.get("role")) != "system")
    opening = digest([" ".join(text.split()) for row in islice(rows, 2) for _, text in _texts(row)])
    before = reading.in_file.count(opening)
    return f"{OWN_SESSION}{opening[:16]}" + (f"-{before + 1}" if before else "")


def _message(
    place: str, value: Any, chat: _Chat, reading: OpenFile, unused: dict[str, None]
) -> Iterator[Item]:
    cells = _cells(value)
    if len(unused) < 12:
        unused.update((name[:30], None) for name in list(cells)[:50] if name not in _EXPECTED)
    try:
        at = reading.times.read(_time_in(cells), place)
    except ValueError as fault:
        yield Skip(place, str(fault))
        return
    session = label(_first(cells, "session_id")) or (None if chat.is_flat else chat.session)
    if at is None and (chat.last_session == session or session is None or not chat.is_flat):
        at = chat.last_at
    chat.last_session, chat.last_at = session, at
    session = session or (f"{OWN_SESSION}{at.astimezone(UTC).date()}" if at else chat.session)
    role, speaker = _who(cells)
    texts, own = _texts(cells), label(_first(cells, "external_id"))
    calls = {"tool_calls", "function_call"} & {*cells} or "_call" in str(cells.get("type"))
    if not texts[0][1].strip() and calls:
        yield Skip(place, TOOLS)
        return
    user_id = label(_first(cells, "user_id") or _first(chat.head, "user_id"))
    first = next((number for number, (side, _) in enumerate(texts) if side != TOOL), 0)
    for number, (side, text) in enumerate(texts):
        said_by = side or role
        name = (
            own
            if number == first
            else own and f"{own}/{'reply' if side == 'assistant' else number}"
        )
        made = name or reading.id_for(f"{user_id} {session}", f"{said_by} {speaker}", text, at)
        yield from reading.said(
            place,
            text,
            ids="file",
            kind="note" if cells.get("kind") == "note" else None,
            role=said_by,
            speaker=None if side else speaker,
            user_id=user_id,
            agent_id=label(cells.get("agent_id")),
            workspace=label(cells.get("workspace")),
            session_id=session,
            external_id=made,
            occurred_at=at,
            tags=tags_in(cells.get("tags")),
            metadata=titled(_first(cells, "title") or _first(chat.head, "title"))
            | storable_metadata(cells.get("metadata"), reading),
            provenance={"model": said_by == "assistant" and (chat.head | cells).get("model")},
        )


def _cells(value: Any) -> dict[str, Any]:
    """By tidy names. Some programs put the message itself one level down."""
    filled = ((name, cell) for name, cell in as_dict(value).items() if cell not in (None, ""))
    cells = {column_name(name[:100]): cell for name, cell in filled}
    inner = as_dict(cells.get("message")) or as_dict(cells.get("data"))
    return cells | {name: cell for name, cell in inner.items() if name in COLUMNS and cell}


def _first(cells: dict[str, Any], field: str) -> Any:
    return next((cells[name] for name in NAMES[field] if name in cells), None)


def _time_in(cells: dict[str, Any]) -> Any:
    """A date and a time of day may each have a column."""
    day, clock = (next((cells[n] for n in names if n in cells), None) for names in (_DAYS, _CLOCKS))
    stated = (cells.get(name) for name in NAMES["at"])
    clock = next((one for one in stated if _BARE_CLOCK.fullmatch(str(one)[:40])), clock)
    written = _first(cells, "at")
    if (
        written in (day, clock)
        and isinstance(day, str)
        and isinstance(clock, str)
        and ":" not in day
    ):
        return clock if len(clock) > 15 and clock[:4].isdigit() else f"{day} {clock}"
    return written


def _who(cells: dict[str, Any]) -> tuple[str, str | None]:
    """A role may stand in the speaker's column, and a name in the role's."""
    stated, named = _first(cells, "role"), _first(cells, "speaker")
    if isinstance(named, dict):
        stated, named = stated or named.get("role"), _first(_cells(named), "speaker")
    role = role_of(stated) or role_of(cells.get("type")) or role_of(named)
    speaker = label(named) or (None if role_of(stated) else label(stated))
    return role or "user", None if (speaker or "").lower() in _BARE_ROLES else speaker


def _texts(cells: dict[str, Any]) -> list[tuple[str | None, str]]:
    """One text, or a prompt and its reply, each with its role."""
    if "text" not in cells and _is_from_sdk(cells):
        said = read_message(cells).said
        return [(TOOL if by_tool else None, text) for text, by_tool in said] or [(None, "")]
    is_one = "role" in cells or "text" in cells or "content" in cells
    for asked, answered in () if is_one else PAIRS:
        if asked in cells and answered in cells:
            return [("user", _text(cells[asked])), ("assistant", _text(cells[answered]))]
    if (text := _first(cells, "text")) is not None:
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
