"""Read an uploaded file as lines of text, in whichever encoding its editor chose."""

import codecs
import io
import re
from collections.abc import Iterator
from functools import partial
from typing import IO

from ..engine import InvalidInput

CHUNK_BYTES = 1024 * 1024
_SAVE = "Save it as UTF-8."
_MARKS = {  # UTF-32's first, as one of them starts with UTF-16's.
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_NOT_TEXT = {
    b"PK\x03\x04": "a ZIP archive, such as an Excel workbook",
    b"\xd0\xcf\x11\xe0": "an Office document",
    b"\x1f\x8b": "compressed with gzip",
    b"%PDF-": "a PDF",
}
_UNDECODED = re.compile("[\udc80-\udcff]")
_DECODED = re.compile("[^\x00-\x7f\udc80-\udcff]")
# Western words have an accent here and there. Other scripts, misread, are nothing but accents.
_MISREAD = re.compile("[\xc0-\xff]{4}|[\x00\ufffd]")
_BROKEN = re.compile("\x00|\udfff")

codecs.register_error("quoth.flag", lambda error: ("\udfff", error.end))


def read_lines(file: IO[bytes]) -> Iterator[str]:
    """One line at a time, each ending in LF whatever it was saved with. The file must seek."""
    encoding = encoding_of(file)
    is_guess = encoding == "cp1252"
    errors, fault = ("replace", _MISREAD) if is_guess else ("quoth.flag", _BROKEN)
    text = io.TextIOWrapper(file, encoding, errors)
    try:
        for number, line in enumerate(text, start=1):
            if fault.search(line):
                expected = "UTF-8 or Windows-1252" if is_guess else encoding.upper()
                raise InvalidInput(f"Line {number} is not text in {expected}. {_SAVE}")
            yield line.lstrip("\ufeff")  # Files that were joined have a mark in the middle.
    finally:
        if not file.closed:
            text.detach()  # Or it would close the caller's file.


def encoding_of(file: IO[bytes]) -> str:
    file.seek(0)
    head = file.read(4096)
    for start, what in _NOT_TEXT.items():
        if head.startswith(start):
            raise InvalidInput(f"This file is {what}, not text. Save it as CSV or JSON Lines.")
    encoding = next((name for mark, name in _MARKS.items() if head.startswith(mark)), None)
    if encoding is None and head.count(0) > len(head) / 8:
        encoding = "utf-16-be" if head[::2].count(0) > head[1::2].count(0) else "utf-16-le"
    encoding = encoding or ("utf-8" if _is_mostly_utf8(file) else "cp1252")
    file.seek(0)
    return encoding


def _is_mostly_utf8(file: IO[bytes]) -> bool:
    """All of it is read, as its first accent may be on its last line."""
    file.seek(0)
    chunks = iter(partial(file.read, CHUNK_BYTES), b"")
    good = bad = 0
    for text in codecs.iterdecode(chunks, "utf-8", "surrogateescape"):
        if not text.isascii():
            good += len(_DECODED.findall(text))
            bad += len(_UNDECODED.findall(text))
    return 4 * good >= bad  # Windows-1252 hardly ever forms a UTF-8 sequence by chance.
