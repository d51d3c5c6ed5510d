"""Bytes to text. A file is Unicode or Windows-1252, or is refused with what it looks like."""

import codecs
import re
from collections.abc import Iterator
from functools import partial
from io import TextIOWrapper
from itertools import islice
from typing import IO, TextIO

from .types.errors import InvalidInput

LINE_LENGTH = 32 * 1024**2
BROKEN = "\ufdd0"  # Stands for bytes that cannot be decoded. Unicode keeps it for a program's use.

_WIDE = ("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
# These are told apart only to be refused: a wrong guess would store the wrong letters in silence.
_LATIN = ("cp1250", "cp1254", "cp1257")
_OTHER_SCRIPTS = ("cp1251", "cp1253", "cp1255", "cp1256", "cp932", "cp949", "gb18030")
_SURER = 0.004  # A lone word such as "três" scores all but the same in several encodings.
# chardet reads only a file's start, so it is shown the bytes beyond ASCII and what is round them.
_TELLING = re.compile(rb"(?:[\0-\x7f]{0,24}+[\x80-\xff])++[\0-\x7f]{0,24}+")

codecs.register_error("quoth.flag", lambda error: (BROKEN, error.end))


def encoding_of(file: IO[bytes], instead: str = "Save it as UTF-8.") -> str:
    """`instead` is the advice for a binary file."""
    file.seek(0)
    chunks = iter(partial(file.read, 4096), b"")
    # A file's first accent may be on its last line.
    sample = b"".join([next(chunks, b""), *islice((c for c in chunks if not c.isascii()), 40)])
    file.seek(0)
    encoding, kind = _detect(sample)
    if encoding in _WIDE:
        return encoding
    if kind:
        raise InvalidInput(f"It is a binary file ({kind}), not text. {instead}")
    if _is_mostly_utf8(sample):
        return "utf-8"
    if not encoding:
        raise InvalidInput(f"It is a binary file, not text. {instead}")
    if other := _likelier_than_western(b" ".join(_TELLING.findall(sample))):
        raise InvalidInput(f"Its encoding looks like {other.upper()}. Save it as UTF-8.")
    return "cp1252"


def open_text(file: IO[bytes], instead: str = "Save it as UTF-8.") -> TextIO:
    """Its lines end in LF, whatever they were saved with. Closing it closes the file."""
    return TextIOWrapper(file, encoding_of(file, instead), "quoth.flag")


def read_lines(text: TextIO, *, strict: bool = False) -> Iterator[str]:
    """From its start. If `strict`, a line that is not text fails the whole file."""
    text.seek(0)
    for number, line in enumerate(iter(partial(text.readline, LINE_LENGTH + 1), ""), start=1):
        if len(line.removesuffix("\n")) > LINE_LENGTH:
            raise InvalidInput(f"It has a line of more than {LINE_LENGTH:,} characters.")
        if strict and (BROKEN in line or "\0" in line):
            fault = f"Line {number} is not text in {text.encoding.upper()}."
            raise InvalidInput(f"{fault} Save it as UTF-8.")
        yield line.lstrip("\ufeff")  # Joined files repeat the BOM.


def for_git(content: bytes) -> bytes:
    """UTF-16, which PowerShell's `>` writes, becomes UTF-8. Other bytes stay as git sees them."""
    if 0 in content and (encoding := _detect(content[:100])[0]) in _WIDE:
        content = content.decode(encoding, "replace").encode()
    return content.removeprefix(codecs.BOM_UTF8)


def _detect(sample: bytes) -> tuple[str, str]:
    """Its encoding, or else the name of its binary format, such as `pdf`. Both may be empty."""
    import chardet  # Most commands never need it.

    among = ("utf-8", "utf-8-sig", "cp1252", *_WIDE, *_LATIN, *_OTHER_SCRIPTS)
    found = chardet.detect(sample, include_encodings=among, compat_names=False)
    kind = re.split("[-./]", found["mime_type"] or "")[-1]
    return found["encoding"] or "", "" if found["encoding"] or kind == "stream" else kind


def _likelier_than_western(sample: bytes) -> str | None:
    import chardet

    # A few accents in a row would pass for a short word of another script.
    among = ("cp1252", *_LATIN, *(_OTHER_SCRIPTS if re.search(rb"[\x80-\xff]{5}", sample) else ()))
    found = chardet.detect_all(
        sample, ignore_threshold=True, include_encodings=among, compat_names=False
    )
    scores = {one["encoding"]: one["confidence"] for one in found}
    best = found[0]["encoding"]
    if not best or sample.decode(best, "replace") == sample.decode("cp1252", "replace"):
        return None
    return best if scores[best] > scores.get("cp1252", 0) + _SURER else None


def _is_mostly_utf8(sample: bytes) -> bool:
    """One stray byte must not turn the rest to Windows-1252, which hardly ever forms UTF-8."""
    text = sample.decode(errors="ignore")
    return 4 * (len(text) - len(text.encode("ascii", "ignore"))) >= len(sample) - len(text.encode())
