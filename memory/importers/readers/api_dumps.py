"""Zep and Honcho have no export. People save their APIs' replies, nested in any way.

Each message or memory in those is put in plain terms, and read as part of a message list.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

from quoth.engine.imports.items import Item

from ..base import OpenFile, as_dict, as_list, as_text, label, role_of
from ..fields import cells_of
from ..json_entries import Entry
from . import message_lists

ENDED = "It is a fact that no longer holds."
ASSEMBLED = "It is a prompt that was put together from other memories."
UNTOLD = "The file does not say which peer is the user, and which is an agent."
ONE_PAGE = "The file is one page of a longer list. Import the others too."

DEPTH, FIRST_FEW = 7, 3
_INHERITED = ("user_id", "thread_id", "session_id")
_NOTES = ("facts", "relevant_facts", "summary", "summaries", "peer_card")
_ZEP_MARKS = ("role_type", "roleType", "processed", "token_count", "tokenCount")
_PLACES = (*_NOTES, "context", "peer_representation", "threads", "sessions", "edges", "nodes")
_BOOKKEEPING = ("processed", "token_count", "updated_at")

Plain = Callable[[dict[str, Any]], dict[str, Any]]


def is_zep(value: dict[str, Any]) -> bool:
    return _holds(value, _is_from_zep)


def is_honcho(value: dict[str, Any]) -> bool:
    return _holds(value, _is_from_honcho)


def zep(entries: Iterable[Entry], reading: OpenFile) -> Iterator[Item]:
    return message_lists.read(_in_plain_terms(entries, _zep_message, reading), reading)


def honcho(entries: Iterable[Entry], reading: OpenFile) -> Iterator[Item]:
    """People and agents are all peers, so two that have only names must be told apart."""
    peers: dict[str, None] = {}

    def plain(cells: dict[str, Any]) -> dict[str, Any]:
        peer = label(cells.pop("peer_id", None))
        role = cells.get("role") or as_dict(cells.get("metadata")).get("role")
        if peer and len(peers) < FIRST_FEW:
            peers[role_of(role) or role_of(peer) or peer] = None
        cells.pop("workspace_id", None)
        return cells | {"speaker": peer, "role": role_of(role)}

    yield from message_lists.read(_in_plain_terms(entries, plain, reading), reading)
    is_told = reading.cast.chosen or not {"user", "assistant"}.isdisjoint(peers)
    if len(peers) > 1 and not is_told:
        reading.cast.unknown |= dict.fromkeys(peers, UNTOLD)


def _is_from_zep(held: dict[str, Any]) -> bool:
    has_uuid = "uuid" in held or "uuid_" in held
    is_message = {"content", "role"} <= held.keys() and any(mark in held for mark in _ZEP_MARKS)
    is_typed = "content" in held and "role" in held and ("role_type" in held or "roleType" in held)
    is_node = {"labels", "name", "summary"} <= held.keys()
    return is_typed or (has_uuid and (is_message or is_node or "fact" in held))


def _is_from_honcho(held: dict[str, Any]) -> bool:
    return "content" in held and any(
        name in held for name in ("peer_id", "peerId", "observed_id", "observedId")
    )


def _zep_message(cells: dict[str, Any]) -> dict[str, Any]:
    """Before version 3, `role` was a name, and `role_type` the role."""
    kind, role = cells.pop("role_type", None), cells.get("role")
    name = cells.get("name") or (role if kind else None)
    if cells.pop("source", None) in ("text", "json"):  # Data that the application added.
        return cells | {"role": "tool", "kind": "note"}
    known = next((word for word in (kind, role, name) if word and word != "norole"), "norole")
    return cells | {"role": known, "name": name}


def _holds(value: Any, is_own: Callable[[dict[str, Any]], bool], depth: int = DEPTH) -> bool:
    if isinstance(value, dict) and is_own(value):
        return True
    inner = [*as_dict(value).values()][:30] if "content" not in as_dict(value) else []
    nested = (one for one in inner or as_list(value)[:FIRST_FEW] if isinstance(one, dict | list))
    return bool(depth) and any(_holds(one, is_own, depth - 1) for one in nested)


def _in_plain_terms(entries: Iterable[Entry], plain: Plain, reading: OpenFile) -> Iterator[Entry]:
    def within(entry: Entry, value: Any, key: str, head: dict[str, Any]) -> Iterator[Entry]:
        if entry.place.count(",") > DEPTH:
            yield replace(entry, fault="It is nested too deeply.")
            return
        for number, one in enumerate(as_list(value), start=1):
            yield from within(
                replace(entry, place=f"{entry.place}, {key} {number}"), one, key, head
            )
        cells = cells_of(value) if isinstance(value, dict) else {}
        head = head | {name: cells[name] for name in _INHERITED if name in cells}
        if isinstance(value, str) and key in ("context", "peer_representation"):
            yield replace(entry, fault=ASSEMBLED)
        elif isinstance(value, str) and key in _NOTES:
            yield replace(entry, value=_note(head, value))
        elif "fact" in cells and ("invalid_at" in cells or "expired_at" in cells):
            yield replace(entry, fault=ENDED)
        elif text := _noted(cells, key):
            yield replace(entry, value=_note(head | cells, text))
        elif "content" in as_dict(value):
            yield replace(entry, value=head | _known(plain(cells)))
        else:
            if turns := as_list(cells.pop("messages", None)):
                messages = [_known(plain(cells_of(turn))) for turn in turns]
                named = {"id": cells.get("id") or cells.get("uuid")}
                yield replace(entry, value=head | named | {"messages": messages})
            if _is_a_page(cells, len(turns)):
                reading.note(ONE_PAGE)
            for name, inner in cells.items():
                if name != "metadata":
                    yield from within(entry, inner, name if name in _PLACES else "item", head)

    for entry in entries:
        if entry.is_envelope and _is_a_page(entry.value, 0):
            reading.note(ONE_PAGE)
        yield from (
            [entry] if entry.fault or entry.is_envelope else within(entry, entry.value, "item", {})
        )


def _noted(cells: dict[str, Any], key: str) -> str:
    is_drawn = key in _NOTES or "observed_id" in cells
    summary = cells.get("summary") if "labels" in cells else None
    return as_text(cells.get("fact") or summary or (is_drawn and cells.get("content")))


def _note(cells: dict[str, Any], text: str) -> dict[str, Any]:
    """A model wrote it, so it is not the user's word."""
    about = cells.get("observed_id") or ("labels" in cells and cells.get("name")) or None
    kept = {name: cells.get(name) for name in (*_INHERITED, "id", "uuid")}
    at = cells.get("valid_at") or cells.get("created_at")
    return kept | {"kind": "note", "role": "assistant", "text": text, "title": about, "when": at}


def _known(cells: dict[str, Any]) -> dict[str, Any]:
    return {name: cell for name, cell in cells.items() if name not in _BOOKKEEPING}


def _is_a_page(cells: dict[str, Any], count: int) -> bool:
    total, pages = cells.get("total_count"), cells.get("pages")
    return (type(total) is int and 0 < count < total) or (type(pages) is int and pages > 1)
