"""Score the facts that Private mode draws from 300 model-labelled messages, kept out of fitting.

python -m benchmarks.labelled.statements [--model none]
"""

import argparse
import json
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from quoth import Memory

MESSAGES = Path(__file__).parent / "check" / "messages.jsonl"


@dataclass
class Score:
    lasting: int = 0
    found: int = 0
    kept: int = 0
    wrong: int = 0
    plain_messages: int = 0
    """Those that hold no lasting statement."""
    misread_messages: int = 0

    def add(self, text: str, lasting: list[str], facts: list[tuple[int, int]]) -> None:
        """A fact is right if it overlaps a labelled statement."""
        labelled = [(at := text.index(one), at + len(one)) for one in lasting]
        self.lasting += len(labelled)
        self.found += sum(_overlaps(span, facts) for span in labelled)
        self.kept += len(facts)
        self.wrong += sum(not _overlaps(span, labelled) for span in facts)
        self.plain_messages += not labelled
        self.misread_messages += bool(facts and not labelled)


def _overlaps(span: tuple[int, int], others: list[tuple[int, int]]) -> bool:
    return any(start < span[1] and span[0] < end for start, end in others)


def measure(model: str) -> Score:
    messages = [json.loads(line) for line in MESSAGES.read_text(encoding="utf-8").splitlines()]
    score = Score()
    records = [{"text": one["text"], "user_id": f"u{n}"} for n, one in enumerate(messages)]
    with TemporaryDirectory() as folder, Memory(f"{folder}/m.db", embedding_model=model) as memory:
        memory.remember_many(records)
        for n, one in enumerate(messages):
            facts = memory.facts(user_id=f"u{n}").results
            spans = [(cited.start, cited.end) for fact in facts for cited in fact.citations]
            score.add(one["text"], one["lasting"], spans)
    return score


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="default", help="an embedding model, or none")
    score = measure(parser.parse_args().model)
    for name, part, whole in (
        ("Lasting statements found", score.found, score.lasting),
        ("Facts that are wrong", score.wrong, score.kept),
        (
            "Plain messages that gave a fact",
            score.misread_messages,
            score.plain_messages,
        ),
    ):
        print(f"{name}: {part} of {whole} ({part / max(whole, 1):.1%})")


if __name__ == "__main__":
    main()
