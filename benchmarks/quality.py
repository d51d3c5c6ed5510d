"""How much of the evidence recall finds: python -m benchmarks.quality FILE [FILE ...]

Each file is LoCoMo or LongMemEval. Everything goes through the public `Memory`.
"""

import argparse
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from statistics import fmean

from quoth.engine.embeddings.embedders import Embedder
from quoth.engine.memory import Memory

from .chart import bar_chart
from .datasets import Corpus, Dataset, load
from .peer_quality import PEERS, peer_recalls, peer_setup
from .stores import default_embedder, stored
from .tables import print_heading, print_row, print_table

K = 10
TOKEN_BUDGET = 1600
OFF_TOPIC_RECALLS = 500  # For each set, spread over its histories.
SCORE_BANDS = (0, 0.2, 0.4, 0.6, 0.8, 1.0001)
QUOTH, KEYWORDS = "Quoth", "Quoth, embeddings off"


@dataclass(slots=True)
class Tally:
    """One value for each question, but for `empty` and `hits`."""

    recall: list[float] = field(default_factory=list)
    ungated: list[float] = field(default_factory=list)
    in_context: list[float] = field(default_factory=list)
    empty: list[bool] = field(default_factory=list)
    """For each off-topic prompt."""
    hits: list[tuple[float, bool]] = field(default_factory=list)
    """Each hit's score, and whether it is evidence."""

    def ask(self, memory: Memory, corpus: Corpus, prompts: list[str]) -> None:
        for question in corpus.questions:
            found = memory.recall(question.text, now=question.now, token_budget=TOKEN_BUDGET)
            every = memory.recall(question.text, now=question.now, min_score=0.0, context=False)
            self.recall.append(question.recall(hit.external_id for hit in found.hits[:K]))
            self.ungated.append(question.recall(hit.external_id for hit in every.hits[:K]))
            self.in_context.append(question.recall(cited.external_id for cited in found.citations))
            self.hits += [(hit.score, hit.external_id in question.evidence) for hit in found.hits]
        now = corpus.questions[0].now
        self.empty += [memory.recall(prompt, now=now).status == "empty" for prompt in prompts]


def off_topic_prompts() -> list[str]:
    lines = Path(__file__).with_name("off_topic.txt").read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def run_quoth(dataset: Dataset, embedder: Embedder) -> dict[str, Tally]:
    tallies, prompts = {QUOTH: Tally(), KEYWORDS: Tally()}, off_topic_prompts()
    models: dict[str, Embedder | str] = {QUOTH: embedder, KEYWORDS: "none"}
    stride = max(1, len(dataset.corpora) * len(prompts) // OFF_TOPIC_RECALLS)
    for number, corpus in enumerate(dataset.corpora):
        with stored(corpus, embedder) as path:
            for name, model in models.items():
                with Memory(path, embedding_model=model) as memory:
                    tallies[name].ask(memory, corpus, prompts[number % stride :: stride])
    return tallies


def print_recall(dataset: Dataset, recalls: dict[str, list[float]]) -> None:
    questions = [question for corpus in dataset.corpora for question in corpus.questions]
    groups = defaultdict(list, {"all": list(range(len(questions)))})
    for number, question in sorted(enumerate(questions), key=lambda pair: pair[1].category):
        groups[question.category].append(number)
    print_heading(f"{dataset.name}: recall@{K} by message", *recalls)
    for category, members in groups.items():
        means = (fmean(values[member] for member in members) for values in recalls.values())
        print_row(f"{category}, n={len(members)}", *(f"{mean:.3f}" for mean in means))


def print_gate_and_context(dataset: Dataset, tallies: dict[str, Tally]) -> None:
    both = tallies.values()
    rows = {
        f"Evidence quoted in {TOKEN_BUDGET:,} tokens": [f"{fmean(t.in_context):.3f}" for t in both],
        f"Off-topic prompts that come back empty, n={len(tallies[QUOTH].empty)}": [
            f"{fmean(t.empty):.1%}" for t in both
        ],
        f"Points of recall@{K} lost against min_score=0": [
            f"{100 * (fmean(t.ungated) - fmean(t.recall)):.2f}" for t in both
        ],
    }
    for low, high in pairwise(SCORE_BANDS):
        bands = [[right for score, right in t.hits if low <= score < high] for t in both]
        rows[f"Hits scored {low:.1f} to {high:.1f} that are evidence"] = [
            f"{fmean(band):.0%} of {len(band):,}" if band else "none" for band in bands
        ]
    print_table([dataset.name, *tallies], ([label, *cells] for label, cells in rows.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    parser.add_argument("--peers-on", metavar="SET", help="run them on only this set, by name")
    parser.add_argument("--chart", type=Path, help="write an SVG chart here")
    arguments = parser.parse_args()
    embedder, bars = default_embedder(), {}
    for dataset in map(load, arguments.files):
        tallies = run_quoth(dataset, embedder)
        recalls = {name: tally.recall for name, tally in tallies.items()}
        for peer in arguments.peers if arguments.peers_on in (None, dataset.name) else []:
            recalls[PEERS[peer].name] = peer_recalls(PEERS[peer], dataset, K)
            print(f"\n{PEERS[peer].name}: {peer_setup(PEERS[peer], dataset, K)}")
        print_recall(dataset, recalls)
        print_gate_and_context(dataset, tallies)
        heading = f"{dataset.name}, n={len(recalls[QUOTH])}"
        bars[heading] = {name: fmean(values) for name, values in recalls.items()}
    if arguments.chart:
        arguments.chart.write_text(bar_chart(f"recall@{K} by message", bars, QUOTH))


if __name__ == "__main__":
    main()
