"""Facts, lessons and decisions as the linked notes of an Obsidian vault."""

import json
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from ..types.places import start_of

MARK = "---\nderived: true\ngenerator: quoth\n"
"""Every note starts so. A sync passes over such a file, or memory would learn from itself."""
WARNING = "> [!info] Derived\n> Quoth wrote this note from its memory. Edits here change nothing."
FOLDERS = {"fact": "Facts", "lesson": "Lessons", "decision": "Decisions"}
NAME_BYTES = 80

_PROPERTIES = ("kind", "status", "key", "user_id", "workspace", "occurred_at", "freshness")
_ACTIVE = re.compile(r"[\\\[\]<`]|%(?=%)")  # Links, embeds, HTML, plugins' code and comments.

Item = dict[str, Any]


@dataclass(slots=True)
class Vault:
    items: dict[str, Item]
    """By record id."""
    _topics: dict[tuple[str, str], str] = field(default_factory=dict)
    _alike: Counter[str] = field(default_factory=Counter)
    _members: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def notes(self) -> Iterator[tuple[str, str]]:
        """Each note's path and text."""
        for id, item in self.items.items():
            properties = {"id": id} | {name: item.get(name) for name in _PROPERTIES}
            yield _note(self._path(id), properties, self._body(id, item))
        for (_, name), path in self._topics.items():
            yield _note(path, {}, [f"# {_line(name)}", self._list(self._members[path])])
        yield _note("Index", {}, self._index())

    def _body(self, id: str, item: Item) -> Iterator[str]:
        yield _plain(item["text"])
        if later := item.get("replaced_by"):
            yield f"Replaced by {self._link(later)}."
        for link in item.get("links", ()):
            if link["record_id"] in self.items:
                yield f"{_line(link['type']).capitalize()} {self._link(link['record_id'])}."
        if rationale := item["metadata"].get("rationale"):
            yield from ("## Why", _plain(str(rationale)))
        if anchor := item.get("anchor"):
            yield from ("## Code", self._topic("Code", anchor["path"], id))
            yield f"Anchored to {_line(anchor['symbol'] or anchor['path'])}."
            yield "\n".join(f"- {rule['kind']}: {_line(rule['phrase'])}" for rule in item["rules"])
        if item.get("quotes"):
            yield "## Evidence"
            for quote, cited in zip(item["quotes"], item["citations"], strict=True):
                place = cited.get("document")
                where = f"{_line(place['path'])}{start_of(place)}, " if place else ""
                yield "> " + _plain(quote).replace("\n", "\n> ")
                yield f"From {where}record {cited['record_id']}."
        about = [self._topic("Users", item["user_id"], id)] if item.get("user_id") else []
        about += [self._topic("Entities", name, id) for name in _entities(item)]
        if about:
            yield f"About {', '.join(about)}."

    def _index(self) -> Iterator[str]:
        yield "# Memory"
        for kind, folder in FOLDERS.items():
            ids = [id for id, one in self.items.items() if one["kind"] == kind and _holds(one)]
            yield from (f"## {folder}", self._list(ids) or "None.")
        for folder in ("Users", "Entities", "Code"):
            paths = sorted(path for (at, _), path in self._topics.items() if at == folder)
            if paths:
                yield from (f"## {folder}", "\n".join(f"- {_wiki(path)}" for path in paths))

    def _topic(self, folder: str, name: str, member: str) -> str:
        """Names that differ only in case or punctuation get a number, for any file system."""
        if (folder, name) not in self._topics:
            stem = f"{folder}/{_file_name(name)}"
            self._alike[stem.casefold()] += 1
            number = self._alike[stem.casefold()]
            is_reserved = re.fullmatch(r"(?i).*/(con|prn|aux|nul|com\d|lpt\d)", stem)
            self._topics[folder, name] = f"{stem} ({number})" if number > 1 or is_reserved else stem
        self._members[path := self._topics[folder, name]].append(member)
        return _wiki(path)

    def _path(self, id: str) -> str:
        item = self.items[id]
        return f"{FOLDERS[item['kind']]}/{_file_name(item['text'])} ({id[-12:]})"

    def _link(self, id: str) -> str:
        return _wiki(self._path(id), _file_name(self.items[id]["text"])) if id in self.items else id

    def _list(self, ids: list[str]) -> str:
        return "\n".join(
            f"- {self._link(id)}"
            + ("" if _holds(self.items[id]) else f" ({self.items[id]['status']})")
            for id in ids
        )


def _note(path: str, properties: dict[str, Any], blocks: Iterable[str]) -> tuple[str, str]:
    """A JSON string is YAML too, and cannot break out of its line."""
    head = "".join(f"{name}: {json.dumps(value)}\n" for name, value in properties.items() if value)
    return f"{path}.md", f"{MARK}{head}---\n" + "\n\n".join(filter(None, [*blocks, WARNING])) + "\n"


def _holds(item: Item) -> bool:
    return item["status"] in ("current", "active")


def _entities(item: Item) -> list[str]:
    listed = item["metadata"].get("entities")
    named = (
        (one.get("name") for one in listed if isinstance(one, dict))
        if isinstance(listed, list)
        else ()
    )
    return list(dict.fromkeys(name for name in named if isinstance(name, str)))


def _wiki(path: str, shown: str | None = None) -> str:
    return f"[[{path}|{shown or path.rpartition('/')[2]}]]"


def _file_name(text: str) -> str:
    text = unicodedata.normalize("NFC", text[: 4 * NAME_BYTES])
    kept = (c if unicodedata.category(c)[0] in "LMN" or c in "-'," else " " for c in text)
    words = " ".join("".join(kept).split())
    short = words.encode()[:NAME_BYTES].decode(errors="ignore")
    return (short if short == words else short.rpartition(" ")[0] or short) or "Untitled"


def _plain(text: str) -> str:
    return _ACTIVE.sub(r"\\\g<0>", text.strip()).replace("~~~", "\\~~~")


def _line(text: str) -> str:
    return _plain(" ".join(text.split()))
