"""Documents as they travel: a file's bytes in base64, so that its hash is that of the file."""

import base64
import codecs
import hashlib
from dataclasses import dataclass
from io import BytesIO
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from quoth.charsets import encoding_of, open_text, read_lines
from quoth.engine.redaction import redactor
from quoth.engine.sources import trims
from quoth.engine.sources.sections import lines_of
from quoth.types import limits
from quoth.types.common.validation import Input, Name, Time, Whole
from quoth.types.errors import InvalidInput
from quoth.types.settings import Settings
from quoth.types.sources import (
    FILE_BYTES,
    FILES_PER_WRITE,
    CiteBy,
    Document,
    Documents,
    Hash,
    Pages,
    Path,
    UnreadFile,
)


def _decoded(written: Any) -> bytes:
    try:
        content = base64.b64decode(written, validate=True)
    except (TypeError, ValueError):
        raise ValueError("must be the file's bytes in base64") from None
    if len(content) > FILE_BYTES:
        raise ValueError(f"must be at most {FILE_BYTES:,} bytes")
    return content


Content = Annotated[bytes, BeforeValidator(_decoded), Field(json_schema_extra={"format": "byte"})]


class SentFile(Input):
    path: Path
    content: Content
    """In base64. UTF-8, UTF-16 and Windows-1252 are read."""
    modified_at: Time | None = None
    """The date of the sections that are new, unless its front matter or its name has one."""
    cite_by: CiteBy = "line"
    """The other two are for Markdown that was drawn from a file. A form feed ends a page."""
    unread_pages: Pages = []
    """The file is not stored if that would retire text of these, which may be damaged."""
    content_hash: Hash | None = None
    """Of the file that it was drawn from."""


class SentFiles(Input):
    files: Annotated[list[SentFile], Field(max_length=FILES_PER_WRITE // 2, fail_fast=True)] = []
    problems: Annotated[
        list[UnreadFile], Field(max_length=FILES_PER_WRITE // 2, fail_fast=True)
    ] = []
    """Files that were asked for, and could not be read after all."""


class TrimRequest(Input):
    content: Content
    """In base64. It is not stored."""
    budget: Annotated[Whole, Field(ge=1, le=FILE_BYTES)]
    unit: trims.Unit = "tokens"
    keep: Annotated[list[Name], Field(max_length=limits.TAGS)] = []
    """Headings whose sections must stay."""


@dataclass(frozen=True, slots=True)
class TrimPlan:
    unit: trims.Unit
    budget: int
    size: int
    over: int
    size_after: int
    """Over the budget still, if too much has to stay."""
    moves: list[trims.MovedPart]
    content: str
    """The file without them, in base64, with its own encoding and line endings."""


def read_documents(sent: SentFiles) -> Documents:
    """A file that is not text is a problem of the source, and holds up no other."""
    files, problems = [], list(sent.problems)
    for file in sent.files:
        try:
            text = _text(file.content)
        except InvalidInput as fault:
            problems.append(UnreadFile(path=file.path, detail=str(fault)))
        else:
            about = file.model_dump(exclude={"content"})
            digest = file.content_hash or hashlib.sha256(file.content).hexdigest()
            files.append(Document.parse({**about, "text": text, "content_hash": digest}))
    return Documents(files=files, problems=problems)


def plan_trim(asked: TrimRequest, settings: Settings) -> TrimPlan:
    """What redaction would change has to stay, as Quoth could not give it back."""
    plain = _text(asked.content)
    pairs = zip(
        lines_of(plain), lines_of(redactor.clean(settings, plain, keep_lines=True)[0]), strict=True
    )
    pinned = {number for number, (line, cleaned) in enumerate(pairs) if line != cleaned}
    encoding = encoding_of(BytesIO(asked.content))
    if encoding in ("utf-16", "utf-32"):  # These would write in this machine's byte order.
        encoding += "-le" if asked.content.startswith(codecs.BOM_LE) else "-be"
    written = asked.content.decode(encoding, "surrogateescape")
    text = written.removeprefix("\ufeff")
    trim = trims.plan(text, asked.budget, asked.unit, keep=asked.keep, pinned_lines=pinned)
    rest = written[: len(written) - len(text)] + trim.rest
    return TrimPlan(
        unit=asked.unit,
        budget=asked.budget,
        size=trim.size,
        over=max(0, trim.size - asked.budget),
        size_after=trim.size_after,
        moves=trim.moves,
        content=base64.b64encode(rest.encode(encoding, "surrogateescape")).decode(),
    )


def _text(content: bytes) -> str:
    return "".join(read_lines(open_text(BytesIO(content)), strict=True))
