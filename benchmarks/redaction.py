"""How redaction's cost grows on hostile input, and what it removes from ordinary text.

python -m benchmarks.redaction                  CPU time for ten times the input
python -m benchmarks.redaction FILE|FOLDER ...  each removal from question sets or source code
"""

import argparse
import re
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from quoth.engine.redaction.redactor import redact
from quoth.types.limits import TEXT_BYTES

from .datasets import load

_ARMOUR = "-----{} PRIVATE" + " KEY-----\n"
_PROSE = "We met at 10:30 on 3 May, and the key thing was that she passed her test. "

# A start, and a piece that is repeated after it.
INPUTS = [
    ("", _PROSE),
    *(("", piece) for piece in "a 1 1. 1- 2001: +1 a@ a@a. a.a@ \\ <private> <private".split()),
    *(("", piece) for piece in "sk- sk-a- eyJ eyJ- M- SG.a ya29.. :// ://a: ://a:b@a@".split()),
    *(("", piece) for piece in 'pw= pw: key= token= token> token=a( password=${ pw=\\"'.split()),
    *(("", piece) for piece in ["password is ", "password for a ", "bearer ", "mysql ", "tel 1 "]),
    *(("", piece) for piece in ["4111 ", "1.2.3.4 ", "a@b.co ", "pwd=a1b2 ", "[redacted:ip]"]),
    *(
        ("", piece)
        for piece in ["<private> in ", "a <private></private> ", "Passwort ist ", "密码"]
    ),
    *(("", piece) for piece in ["| password ", "|pw|a|\n", "pw,a\n", ",", "219-09-", "cvv "]),
    *(("", piece) for piece in ["https://a/reset/", "privnote.com/", "4111111111111111 "]),
    *(("", piece) for piece in ["<tr>", "<tr><td>password</td></tr>", "+-", "a is my password"]),
    ("", "password=" + "aA" * 59 + "( "),
    ("", "password='" + "a." * 59 + "' "),
    ("", "a@example.com+14155550123"),
    ("", _ARMOUR.format("BEGIN")),
    ("", _ARMOUR.format("END") + "A" * 64 + "\n"),
    (_ARMOUR.format("BEGIN"), " "),
    (_ARMOUR.format("BEGIN"), "Comment: a\n"),
    ("password", " "),
    ('password="', "\\"),
    ("password=a1", "."),
    ("curl", " -u a"),
    ("@tcp(", "a:"),
]


def cpu_seconds(text: str) -> float:
    start = time.process_time()
    redact(text, personal=True)
    return time.process_time() - start


def show_growth() -> None:
    print(f"{'input':44} {'10x the input':>14} {'against prose':>14}")
    prose = 0.0
    for start, piece in INPUTS:
        repeats = TEXT_BYTES // 10 // len(piece)
        small = min(cpu_seconds(start + piece * repeats) for _ in range(3))
        large = cpu_seconds(start + piece * repeats * 10)
        prose = prose or large
        print(f"{start + piece!r:44.44} {large / small:13.1f}x {large / prose:13.1f}x", flush=True)


def texts_in(path: Path) -> Iterator[str]:
    if path.is_dir():
        yield from (file.read_text() for file in sorted(path.rglob("*.py")))
    else:
        yield from (record["text"] for corpus in load(path).corpora for record in corpus.records)


def show_removals(path: Path) -> None:
    texts = dict.fromkeys(texts_in(path))
    changed: Counter[str] = Counter()
    for text in texts:
        cleaned, kinds = redact(text, personal=True)
        changed.update(kinds)
        for removal in re.findall(r".{0,50}\[redacted:\w+\].{0,20}", cleaned if kinds else ""):
            print(f"  {removal}")
    print(f"{path.name}: {len(texts):,} distinct texts; changed, by kind: {dict(changed)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path)
    paths = parser.parse_args().paths
    for path in paths:
        show_removals(path)
    if not paths:
        show_growth()


if __name__ == "__main__":
    main()
