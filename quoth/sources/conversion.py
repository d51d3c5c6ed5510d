"""The text of a PDF, a Word file or a web page, as Markdown. The first two need an extra."""

import asyncio
import atexit
import os
import re
from dataclasses import dataclass
from importlib.util import find_spec
from io import BytesIO
from pathlib import PurePosixPath

from .. import web_pages
from ..charsets import open_text, read_lines
from ..types.errors import InvalidInput

INSTALL = 'pip install ".[documents]"'
NOT_INSTALLED = f"Reading it needs the documents extra. In Quoth's folder, run: {INSTALL}"
FILE_BYTES = 100 * 1024**2
UNPACKED_BYTES = 500 * 1024**2
MOST_PAGES = 5000
PATIENCE_SECONDS = 120

PDF, HTML = "application/pdf", "text/html"
KINDS = {
    ".pdf": PDF,
    ".docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    ".doc": "application/msword",
    ".odt": "application/vnd.oasis.opendocument.text",
    **dict.fromkeys([".html", ".htm", ".xhtml"], HTML),
}
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"  # Word wraps a file that has a password in its old format.
_PICTURE = re.compile(r"!\[([^\]\n]{0,1000})\]\([^)\s]*\)")
_BOLD = re.compile(r"(?<![\w*])\*\*([^*\s](?:[^*\n]*[^*\s])?)\*\*(?!\*)")
_ESCAPED = re.compile(r"\\([<>_*\[\]])")
_BULLET = re.compile("[\uf0a7\uf0b7]")  # Symbol fonts keep theirs among the private characters.
# What the library says, and what that means to a user.
_FAULTS = {
    "password|encrypt": "It needs a password. Save a copy that has none.",
    "bomb|\\bratio|exceed|too (many|large)|limit": "It unpacks to too much, or has too many pages.",
}
_DAMAGED = "It is damaged, or is not what its suffix says. Open it, and save it again."


@dataclass(frozen=True, slots=True)
class Converted:
    text: str
    """A form feed stands between pages."""
    has_pages: bool = False
    textless_pages: tuple[int, ...] = ()


def kind_of(path: str) -> str | None:
    return KINDS.get(PurePosixPath(path).suffix.lower())


def is_installed() -> bool:
    return find_spec("xberg") is not None


def can_convert(kind: str) -> bool:
    return kind == HTML or is_installed()


def convert(kind: str, content: bytes) -> Converted:
    """Raises InvalidInput, with the cause, for a file whose text cannot be had."""
    if not can_convert(kind):
        raise InvalidInput(NOT_INSTALLED)
    if kind == HTML:
        text = "".join(read_lines(open_text(BytesIO(content)), strict=True))
        return Converted("".join(_extract_apart(kind, text.encode())) if text.strip() else "")
    if content.startswith(_OLD_OFFICE) and "EncryptedPackage".encode("utf-16-le") in content:
        raise InvalidInput(_FAULTS["password|encrypt"])
    if kind == PDF and b"%%EOF" not in content[-65536:]:  # What is left might pass for all of it.
        raise InvalidInput(_DAMAGED)
    pages = _extract_apart(kind, content)
    if not any(page.strip() for page in pages):
        raise InvalidInput("No text can be read from it. If it is a scan, run OCR on it first.")
    textless = tuple(number for number, page in enumerate(pages, start=1) if not page.strip())
    return Converted("\f".join(pages), kind == PDF, textless)


def _extract_apart(kind: str, content: bytes) -> list[str]:
    """In a process of its own, as native code can hang or crash, and one file must stop no sync."""
    import loky

    reader = loky.get_reusable_executor(max_workers=1, initializer=_leave_at_once)
    try:
        return list(reader.submit(_extract, kind, content).result(PATIENCE_SECONDS))
    except TimeoutError:
        reader.shutdown(kill_workers=True)
        raise InvalidInput(f"It could not be read within {PATIENCE_SECONDS} seconds.") from None
    except loky.BrokenProcessPool:
        raise InvalidInput(_DAMAGED) from None


def _leave_at_once() -> None:
    """The library's threads can crash an interpreter that is taking itself apart."""
    atexit.register(os._exit, 0)


def _extract(kind: str, content: bytes) -> list[str]:
    """Each page of a PDF, or all of any other file. Nothing is fetched, and nothing is cached."""
    if kind == HTML:
        return [web_pages.text_of(content.decode()).replace("\f", "\n")]
    import xberg

    config = xberg.ExtractionConfig(
        output_format="markdown",
        escape_markdown=False,
        use_cache=False,
        disable_ocr=True,
        enable_quality_processing=False,
        max_archive_depth=0,
        pages=xberg.PageConfig(extract_pages=kind == PDF),
        content_filter=xberg.ContentFilterConfig(include_footnotes=True),
        security_limits=xberg.SecurityLimits(max_archive_size=UNPACKED_BYTES, max_pages=MOST_PAGES),
    )
    try:
        asked = xberg.ExtractInput(kind="bytes", bytes=content, mime_type=kind)
        (found,) = asyncio.run(xberg.extract(asked, config)).results
    except Exception as fault:  # It has no one class for them.
        known = (said for sign, said in _FAULTS.items() if re.search(sign, str(fault), re.I))
        raise InvalidInput(next(known, _DAMAGED)) from None
    if kind != PDF:
        return [_tidy(found.content)]
    pages = {page.page_number: _tidy(page.content) for page in found.pages or ()}
    return [pages.get(number, "") for number in range(1, max(pages, default=0) + 1)]


def _tidy(markdown: str) -> str:
    text = _ESCAPED.sub(r"\1", _BOLD.sub(r"\1", _PICTURE.sub(r"\1", markdown)))
    return _BULLET.sub("•", text).replace("\f", "\n").replace("\0", "")
