"""Score the briefs of model-written coding histories by the lines that they quote.

python -m benchmarks.labelled.briefs [--set fit] [--show]

In a history, `= 9` starts a session nine days ago, and `U` and `A` start turns. `[+…]` marks what a
colleague would want to be told, and `[-…]` what would waste their time.
"""

import argparse
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from quoth import Memory
from quoth.agents.context import TOKENS

_MARKED = re.compile(r"\[([+-])(.*?)\]")


def histories(name: str) -> list[str]:
    text = (Path(__file__).parent / name / "histories.txt").read_text(encoding="utf-8")
    return text.strip().split("\n\n")


def turns(history: str) -> list[dict[str, Any]]:
    found, session = [], ""
    for number, line in enumerate(history.splitlines()[1:]):
        mark, text = line.split(" ", 1)
        if mark == "=":
            session = text
            continue
        ago = timedelta(days=int(session), minutes=200 - number)
        said = _MARKED.sub(r"\2", text).replace("\\n", "\n")
        turn = {"text": said, "role": "user" if mark == "U" else "assistant", "workspace": "shop"}
        found.append(turn | {"session_id": session, "occurred_at": datetime.now(UTC) - ago})
    return found


def brief_of(history: str, memory: Memory) -> tuple[str, list[str]]:
    """Its text, and the excerpts in it."""
    memory.remember_many(turns(history))
    brief = memory.resume(workspace="shop", token_budget=TOKENS)
    return brief.context, [memory.get(c.record_id).text[c.start : c.end] for c in brief.citations]


def marked(history: str, sign: str, excerpts: list[str]) -> dict[str, bool]:
    """Each line with that sign, and whether it is quoted."""
    lines = [text for mark, text in _MARKED.findall(history) if mark == sign]
    whole = {line: re.compile(rf"(?<!\w){re.escape(line)}(?!\w)") for line in lines}
    return {line: any(map(whole[line].search, excerpts)) for line in lines}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", default="check", choices=("fit", "check"))
    parser.add_argument("--show", action="store_true", help="print the briefs and their faults")
    options = parser.parse_args()
    quoted: dict[str, list[bool]] = {"+": [], "-": []}
    for history in histories(options.set):
        with TemporaryDirectory() as folder, Memory(f"{folder}/m.db", embedding_model="none") as m:
            context, excerpts = brief_of(history, m)
        lines = {sign: marked(history, sign, excerpts) for sign in quoted}
        for sign, found in lines.items():
            quoted[sign] += found.values()
        if options.show:
            print(context)
            print("Missed:", [line for line, is_in in lines["+"].items() if not is_in])
            print("Noise:", [line for line, is_in in lines["-"].items() if is_in])
    for name, found in zip(("Wanted", "Unwanted"), quoted.values(), strict=True):
        print(f"{name} lines quoted: {sum(found)} of {len(found)}")


if __name__ == "__main__":
    main()
