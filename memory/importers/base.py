"""What every format's reader shares: untrusted values in, records that can be stored out."""

import hashlib
import json
import re
import unicodedata
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from quoth.charsets import BROKEN
from quoth.engine.imports.items import Item, Said
from quoth.transcripts.exchanges import TOOLS as TOOLS
from quoth.types import limits
from quoth.types.errors import InvalidInput
from quoth.types.imports import Skip
from quoth.types.records import NewRecord

from .cast import Cast
from .sightings import Sightings
from .times import Times

NO_TEXT = "It has no text."
NO_MESSAGES = "The conversation has no messages."
REASONING = "It is the model's reasoning."
HIDDEN = "It was hidden in the chat, as system prompts and custom instructions are."
NOTICE = "It is the app's own notice, such as that someone joined or called."
MEDIA = "It is a picture, a file or other media, with no words."
DELETED = "It was deleted in the chat."
PART_LENGTH = limits.TEXT_BYTES // 4

_ROLES = {
    "user": "user human me you customer client prompter benutzer utilisateur usuario",
    "assistant": "assistant ai bot model agent assistent asistente",
    "system": "system developer",
    "tool": "tool function observation toolresult tool_result function_response ipython "
    "function_call tool_call",
}
ROLES = {word: role for role, words in _ROLES.items() for word in words.split()}
ROLES |= dict.fromkeys("gpt chatgpt claude gemini bard bing copilot chatbot".split(), "assistant")
ROLES |= dict.fromkeys(("ai assistant", "virtual assistant", "ai agent"), "assistant")

_WHOLE = re.compile(r"\d+\.0")  # As pandas writes a column of numbers that has a gap.
_SURROGATE = re.compile(f"[\ud800-\udfff{BROKEN}]")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]+")


class Recent:
    """Counts repeats among the latest keys, in bounded memory."""

    MOST = 50_000

    def __init__(self) -> None:
        self._counts: OrderedDict[int, int] = OrderedDict()

    def count(self, key: str) -> int:
        """How often it came before."""
        before = self._counts.pop(short := hash(key), 0)
        self._counts[short] = before + 1
        if len(self._counts) > self.MOST:
            self._counts.popitem(last=False)
        return before


@dataclass(slots=True)
class OpenFile:
    """One file, being read."""

    name: str
    times: Times = field(default_factory=Times)
    workspace: str | None = None
    notes: dict[str, None] = field(default_factory=dict)
    """What the preview should say, in order."""
    across_files: Recent = field(default_factory=Recent)
    cast: Cast = field(default_factory=Cast)
    in_file: Recent = field(default_factory=Recent)
    columns: Sightings = field(default_factory=Sightings)
    has_people: bool = False
    path: str = ""
    """From the upload's own name down. A chat's name is often that of its folder or its zip."""
    directory: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The people and channels that earlier files of the upload listed, by their ids."""

    def note(self, text: str) -> None:
        self.notes[text] = None

    def owner(self, speaker: str) -> None:
        """The file says that it is this speaker's. It holds for what is said from here on."""
        self.cast.owners.add(speaker)

    def said(
        self,
        place: str,
        text: str,
        *,
        ids: Literal["file", "session", "global"] = "session",
        abandoned: bool | None = None,
        repeats: bool = False,
        part_length: int | None = None,
        voice: str | None = None,
        **fields: Any,
    ) -> Iterator[Item]:
        """A skip, a record, or several records if the text is too long for one.

        `ids`, `abandoned` and `repeats` are as in `Said`, and `fields` are those of the record.
        `voice` is the file's own word for the role. With no `role`, it is one that is not known.
        """
        if BROKEN in text:
            yield Skip(place, "It has bytes of another encoding. Save the file as UTF-8.")
            return
        text = _SURROGATE.sub("\ufffd", text).replace("\0", "")
        if not text.strip():
            yield Skip(place, NO_TEXT)
            return
        origin = {name: label(value) for name, value in fields.pop("provenance", {}).items()}
        fields["provenance"] = origin | {"source": label(self.name)}
        fields = {name: value for name, value in fields.items() if value not in (None, "", [], {})}
        self.cast.assign(place, fields, voice, among_people=self.has_people)
        length = part_length or (
            PART_LENGTH if len(text.encode()) > limits.TEXT_BYTES else len(text)
        )
        for number, at in enumerate(range(0, len(text), length), start=1):
            if (part := text[at : at + length]).strip():
                own = fields["external_id"] + (f"#{number}" if at else "")
                record = fields | {"text": part, "external_id": own}
                yield Said(place, record, ids, abandoned, repeats)

    def id_for(self, session: str | None, role: str, text: str, at: datetime | None) -> str:
        """For a message that has none. People do say "yes" twice, and that is two ids."""
        own = digest(role, " ".join(text.split()), at and at.timestamp())
        before = self.in_file.count(f"{session} {own}")
        return f"{own}-{before + 1}" if before else own


def digest(*parts: object) -> str:
    joined = unicodedata.normalize("NFC", "\n".join(map(str, parts)).replace("\0", ""))
    return hashlib.sha256(joined.encode(errors="replace")).hexdigest()[:24]


def label(value: Any) -> str | None:
    """A name or an id, on one line. A long one is cut, and a hash keeps it apart from others."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None
    if not (line := str(value)).isprintable():
        line = _CONTROL.sub(" ", _SURROGATE.sub("\ufffd", line))
    line = unicodedata.normalize("NFC", line.strip())
    line = line[:-2] if _WHOLE.fullmatch(line) else line
    return (line if len(line) <= 230 else f"{line[:200]}~{digest(line)}") or None


def role_of(value: Any) -> str | None:
    word = unicodedata.normalize("NFKC", value[:40]) if isinstance(value, str) else ""
    return ROLES.get(word.strip().strip(".:").lower())


def titled(title: Any) -> dict[str, str]:
    return {"title": name} if (name := label(title)) else {}


def tags_in(value: Any) -> list[str]:
    names = re.split("[,;|]", value.strip("[]")) if isinstance(value, str) else as_list(value)
    return [tag for name in names[: limits.TAGS] if (tag := (label(name) or "").strip("\"' "))]


def storable_metadata(value: Any, reading: OpenFile) -> dict[str, Any]:
    """Metadata that cannot be stored is no reason to lose the text."""
    try:
        return NewRecord.parse({"text": "-", "metadata": value}).metadata if as_dict(value) else {}
    except InvalidInput:
        reading.note("Some metadata is too large or not plain JSON, and is left out.")
        return {}


def words_in(content: Any, kinds: tuple[str | None, ...] = ("text", None)) -> str:
    """A message's content is a string, or a list of blocks of which only some were said."""
    blocks = (block for block in map(as_dict, as_list(content)) if block.get("type") in kinds)
    texts = (as_text(block.get("text")) for block in blocks)
    return as_text(content) or "\n\n".join(text for text in texts if text.strip())


def object_in(written: Any) -> dict[str, Any]:
    """Programs nest JSON in a string."""
    with suppress(TypeError, ValueError, RecursionError):
        return as_dict(json.loads(written, strict=False))
    return as_dict(written)


def as_dict(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else ""
