"""What other memory systems export: Mem0's memories and NarratorDB's messages."""

import re
from collections.abc import Collection, Iterable, Iterator
from datetime import UTC, datetime, time, timedelta
from typing import Any

from quoth.engine.imports.items import Item
from quoth.types.imports import Skip

from ..base import OpenFile, as_dict, as_text, label, role_of, storable_metadata, tags_in
from ..json_entries import Entry

MEM0_PAGE_SIZES = (20, 100)
_FIELD = re.compile(r"(\w+):(.*)")
_FRONT_MATTER = re.compile(r"\s*+(?:#.*+\s++)*+---\s*\n((?:\w+:.*\n)++)---")


def has_mem0_fields(names: Collection[str]) -> bool:
    """Beside a message's own text, a field named `memory` is something else."""
    return "memory" in names and {"text", "content", "message"}.isdisjoint(names)


def is_mem0(item: dict[str, Any]) -> bool:
    return has_mem0_fields(item) and isinstance(item["memory"], str)


def mem0(entries: Iterable[Entry], reading: OpenFile) -> Iterator[Item]:
    """Notes, not facts: nothing here is a source that a fact could cite."""
    count = 0
    for entry in entries:
        if entry.fault:
            yield Skip(entry.place, entry.fault)
        elif not entry.is_envelope:
            count += 1
            yield from _memory(entry.place, as_dict(entry.value), reading)
        elif entry.value.get("next"):
            reading.note("Mem0 has further pages than this one. Import those too.")
    if count in MEM0_PAGE_SIZES:
        reading.note(f"Mem0 lists {count} memories unless asked for more, so this may not be all.")


def _memory(place: str, held: dict[str, Any], reading: OpenFile) -> Iterator[Item]:
    held = as_dict(held.get("source_payload")) | held
    text, session = as_text(held.get("memory")), label(held.get("run_id") or held.get("session_id"))
    at = reading.times.read_if_any(held.get("created_at"), held.get("updated_at"), place=place)
    last_day = reading.times.read_if_any(held.get("expiration_date"), place=place)
    own = label(held.get("id"))
    yield from reading.said(
        place,
        text,
        ids="session" if own and len(own) > 20 else "file",  # A UUID, or a mere row number.
        abandoned=True if held.get("replaced_by") else None,
        kind="note",
        role=role_of(held.get("role") or held.get("attributed_to")),
        speaker=label(held.get("actor_id")),
        user_id=label(held.get("user_id")),
        agent_id=label(held.get("agent_id")),
        workspace=label(held.get("app_id")),
        session_id=session,
        external_id=own or reading.id_for(session, "", text, at),
        occurred_at=at,
        expires_at=last_day and datetime.combine(last_day.date(), time(), UTC) + timedelta(days=1),
        tags=tags_in(held.get("categories")),
        metadata=storable_metadata(held.get("metadata"), reading),
        provenance={"provider": "mem0"},
    )


def is_mem0_markdown(head: str) -> bool:
    found = _FRONT_MATTER.match(head)
    return found is not None and {"id", "created_at"} <= dict(_FIELD.findall(found[1])).keys()


def markdown_entries(lines: Iterable[str]) -> Iterator[Entry]:
    """Front matter, then a text, over and over. A rule inside a text starts nothing."""
    start, fields, text = 0, dict[str, str](), list[str]()
    pending: list[str] = []  # A rule and the fields after it, which may be front matter.
    for number, line in enumerate(lines, start=1):
        is_rule = line.strip() == "---"
        written = _FIELD.findall("".join(pending)) if is_rule else []
        found = {name: value.strip(' "') for name, value in written}
        if "id" in found:
            if fields:
                yield Entry(f"line {start}", fields | {"memory": "".join(text).strip()})
            start, fields, text, pending = number - len(pending), found, [], []
        elif pending and _FIELD.match(line):
            pending.append(line)
        else:
            text += [*pending, *([] if is_rule else [line])]
            pending = [line] if is_rule else []
    if fields:
        yield Entry(f"line {start}", fields | {"memory": "".join(text + pending[1:]).strip()})


def narratordb(entry: Entry, reading: OpenFile) -> Iterator[Item]:
    held = as_dict(entry.value)
    origin = as_dict(held.get("provenance"))
    metadata, text = as_dict(origin.get("metadata")), as_text(held.get("text"))
    session = label(origin.get("run_id")) or label(metadata.get("session_id"))
    role, speaker = role_of(held.get("speaker")), label(held.get("speaker"))
    times = (held.get("source_timestamp"), held.get("created_at"))
    at = reading.times.read_if_any(*times, place=entry.place)
    own = label(held.get("source_message_id"))
    yield from reading.said(
        entry.place,
        text,
        ids="file",
        kind="note" if speaker == "memory" else "message",
        role=role,
        speaker=None if role or speaker == "memory" else speaker,
        session_id=session,
        external_id=f"narratordb-{own}" if own else reading.id_for(session, "", text, at),
        occurred_at=at,
        metadata=storable_metadata(metadata, reading),
        tags=tags_in(held.get("scope")),
        provenance={
            "provider": origin.get("provider"),
            "model": origin.get("model_id"),
            "tool": origin.get("tool_used") or "narratordb",
        },
    )
