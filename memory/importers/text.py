"""Read an uploaded file as lines of text, in whichever encoding its editor chose.

charset-normalizer is not used. It takes a short Windows-1252 file for Big5 or a DOS code page, and
the wrong letters would be stored in silence. Here a file is Unicode or Windows-1252, or is refused.
"""

import codecs
import io
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import IO

from quoth.types.errors import InvalidInput

CHUNK_BYTES = 256 * 1024
LINE_LENGTH = 32 * 1024**2
BROKEN = "\udfff"
_SAVE = "Save it as UTF-8."
_BOMS = {  # UTF-32's first, as one of them starts with UTF-16's.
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
    b"\x89PNG|\xff\xd8\xff|GIF8[79]a": "an image",
    b"RIFF....(WEBP|WAVE|AVI )|\0...ftyp|OggS\0|ID3[\2-\4]": "an image or a recording",
    b"SQLite format 3\0": "an SQLite database",
    b"7z\xbc\xaf|Rar!\x1a|BZh.1AY|\xfd7zXZ": "an archive of a kind other than ZIP or tar",
    b"PAR1\x15": "a Parquet table",
    b"\x7fELF|MZ\x90": "a program",
}
# Western words have an accent here and there. Other scripts, misread, are nothing but accents.
_ACCENT, _ALL_ACCENTS = re.compile("[\xc0-\xff]"), re.compile("[\xc0-\xff]{3,}")

codecs.register_error("quoth.flag", lambda error: (BROKEN, error.end))


def read_clean_lines(file: IO[bytes], wanted: str = "UTF-8") -> Iterator[str]:
    """Refuses a file in which any line is not text. `wanted` is what to save a binary file as."""
    if what := binary_kind(file):
        raise InvalidInput(f"This file is {what}, not text. Save it as {wanted}.")
    encoding = encoding_of(file)
    for number, line in enumerate(read_lines(file, encoding), start=1):
        if BROKEN in line or "\x00" in line:
            raise InvalidInput(f"Line {number} is not text in {encoding.upper()}. {_SAVE}")
        yield line


def read_text(file: IO[bytes], encoding: str) -> Iterator[str]:
    """From its start, in pieces. `BROKEN` stands for bytes that the encoding does not have."""
    file.seek(0)
    decoder = codecs.getincrementaldecoder(encoding)("quoth.flag")
    with_line_feeds, line = io.IncrementalNewlineDecoder(decoder, translate=True), 1
    for chunk in chain(iter(partial(file.read, CHUNK_BYTES), b""), [b""]):
        text = with_line_feeds.decode(chunk, final=not chunk)
        if encoding == "cp1252" and (misread := _misread_at(text)) >= 0:
            line += text.count("\n", 0, misread)
            raise InvalidInput(f"Line {line} is not text in UTF-8 or Windows-1252. {_SAVE}")
        line += text.count("\n")
        if text:
            yield text


def _misread_at(text: str) -> int:
    """Where it shows that this is not Windows-1252, or -1. One "äöüß" shows nothing."""
    runs = _ALL_ACCENTS.findall(text)
    if (in_runs := len("".join(runs))) >= 10 and 2 * in_runs > len(_ACCENT.findall(text)):
        return text.find(runs[0])
    return text.find(BROKEN)


def read_lines(file: IO[bytes], encoding: str) -> Iterator[str]:
    """From its start. A line ends in LF, whatever it was saved with."""
    held: list[str] = []
    for piece in read_text(file, encoding):
        *ended, rest = piece.split("\n")
        for line in ended:
            yield "".join([*held, line, "\n"]).lstrip("\ufeff")  # Joined files repeat the BOM.
            held = []
        held.append(rest)
        if sum(map(len, held)) > LINE_LENGTH:
            raise InvalidInput(f"It has a line of more than {LINE_LENGTH:,} characters.")
    if last := "".join(held).lstrip("\ufeff"):
        yield last


def binary_kind(file: IO[bytes]) -> str | None:
    """What the file is, if its first bytes show that it is not text."""
    file.seek(0)
    head = file.read(64)
    return next((what for start, what in _NOT_TEXT.items() if re.match(start, head, re.S)), None)


def encoding_of(file: IO[bytes]) -> str:
    file.seek(0)
    head = file.read(4096)
    encoding = next((name for mark, name in _BOMS.items() if head.startswith(mark)), None)
    even, odd = head[::2].count(0), head[1::2].count(0)
    if encoding is None and abs(even - odd) > len(head) / 8:  # Padding with NULs fills both.
        encoding = "utf-16-be" if even > odd else "utf-16-le"
    return encoding or ("utf-8" if _is_mostly_utf8(file) else "cp1252")


def _is_mostly_utf8(file: IO[bytes]) -> bool:
    """All of it is read, as its first accent may be on its last line."""
    file.seek(0)
    chunks = iter(partial(file.read, CHUNK_BYTES), b"")
    good = bad = 0
    for text in codecs.iterdecode(chunks, "utf-8", "surrogateescape"):
        if not text.isascii():
            decoded = len(text.encode(errors="ignore").decode())
            good += decoded - len(text.encode("ascii", "ignore"))
            bad += len(text) - decoded
    return 4 * good >= bad  # Windows-1252 hardly ever forms a UTF-8 sequence by chance.
