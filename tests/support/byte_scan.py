"""`python byte_scan.py WORD FOLDER` says if the word is in a file, even in a deflated value."""

import re
import sys
import zlib
from contextlib import suppress
from pathlib import Path

ZLIB_HEADER = re.compile(rb"\x78(?=[\x01\x5e\x9c\xda])")


def inflated(data, start):
    """As much as can be read: a value may go on in another page, or be partly overwritten."""
    stream, pieces = zlib.decompressobj(), []
    with suppress(zlib.error):
        while start < len(data) and not stream.eof:
            pieces.append(stream.decompress(data[start : start + 16]))
            start += 16
    return b"".join(pieces)


def holds(path, word):
    with suppress(FileNotFoundError):
        data = path.read_bytes()
        values = (inflated(data, header.start()) for header in ZLIB_HEADER.finditer(data))
        return word in data.lower() or any(word in value.lower() for value in values)
    return False


if __name__ == "__main__":
    word, folder = sys.argv[1].encode().lower(), Path(sys.argv[2])
    files = [path for path in (folder, *folder.rglob("*")) if path.is_file()]
    print(any(holds(path, word) for path in files))
