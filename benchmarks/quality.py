"""How much of the evidence recall finds: python -m benchmarks.quality [FILE ...]

Scores each file, and then the held-out part of Quoth's own sets, through the public `Memory`.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from statistics import fmean

from quoth.engine.embeddings.embedders import DEFAULT_MODEL, Embedder
from quoth.engine.embeddings.embedding_jobs import load_embedder
from quoth.engine.memory import Memory

from . import labelled
from .chart import bar_chart
from .datasets import LOCOMO, MEMDAILY, Dataset, Question, load
from .embedding_cache import CachedEmbedder
from .peer_quality import mem0_answers
from .peers import Mem0
from .peers.plain import plain_answers
from .stores import stored
from .tables import print_table

HITS = 10
TOKEN_BUDGET = 1600
SCORE_BANDS = (0, 0.2, 0.4, 0.6, 0.8, 1.0001)
QUOTH, KEYWORDS = "Quoth", "Quoth, embeddings off"

Answers = Sequence[Sequence[str | None]]


@dataclass(frozen=True, slots=True)
class Outcome:
    question: Question
    language: str
    hits: list[str | None]
    scores: list[float]
    quoted: list[str | None]
    tokens: int


def ask(dataset: Dataset, embedder: Embedder, *, vectors: bool = True) -> list[Outcome]:
    outcomes = []
    for corpus in dataset.corpora:
        model = embedder if vectors else "none"
        with stored(corpus, embedder) as path, Memory(path, embedding_model=model) as memory:
            for question in corpus.questions:
                found = memory.recall(question.text, now=question.now, token_budget=TOKEN_BUDGET)
                hits = [hit.external_id for hit in found.hits]
                scores = [hit.score for hit in found.hits]
                quoted = [cited.external_id for cited in found.citations]
                outcomes.append(
                    Outcome(question, corpus.language, hits, scores, quoted, found.token_count)
                )
    return outcomes


def turned_away(
    dataset: Dataset, prompts: list[tuple[str, str]], embedder: Embedder, *, vectors: bool = True
) -> dict[str, list[bool]]:
    """Whether each prompt comes back empty from each history in its language, by language."""
    empty = defaultdict(list)
    for corpus in dataset.corpora:
        model = embedder if vectors else "none"
        with stored(corpus, embedder) as path, Memory(path, embedding_model=model) as memory:
            for language, prompt in prompts:
                if language == corpus.language:
                    found = memory.recall(prompt, now=corpus.questions[0].now)
                    empty[language].append(found.status == "empty")
    return empty


def recall_at(k: int, questions: Iterable[Question], answers: Answers) -> float:
    return fmean(q.recall(found[:k]) for q, found in zip(questions, answers, strict=True))


def print_recall(dataset: Dataset, answers: dict[str, Answers]) -> None:
    questions = dataset.questions
    groups = defaultdict(list, {"all": list(range(len(questions)))})
    for number, question in sorted(enumerate(questions), key=lambda pair: pair[1].category):
        if not question.category.isdigit():
            groups[question.category].append(number)

    def row(label: str, members: list[int], value: Callable[..., float]) -> list[str]:
        means = (
            fmean(value(questions[n], found[n]) for n in members) for found in answers.values()
        )
        return [f"{label}, n={len(members)}", *(f"{mean:.3f}" for mean in means)]

    rows = [
        row(category, members, lambda question, found: question.recall(found[: dataset.k]))
        for category, members in groups.items()
    ]
    rows.append(row(f"MRR@{HITS}", groups["all"], Question.reciprocal_rank))
    if dataset.name == MEMDAILY:
        rows.append(row("Any copy of the evidence", groups["all"], _by_text(dataset)))
    if questions[0].outdated:
        rows.append(row("The new value is above the old", groups["all"], _new_leads))
    print_table([f"{dataset.name}: recall@{dataset.k} by message", *answers], rows)


def _by_text(dataset: Dataset) -> Callable[[Question, Sequence[str | None]], float]:
    """Recall for a set that says many things twice, and labels one copy."""
    texts = {
        id(question): {record["external_id"]: record["text"] for record in corpus.records}
        for corpus in dataset.corpora
        for question in corpus.questions
    }

    def recall(question: Question, found: Sequence[str | None]) -> float:
        text = texts[id(question)]
        shown = {text.get(name) for name in found[: dataset.k]}
        return fmean(text[name] in shown for name in question.evidence)

    return recall


def _new_leads(question: Question, found: Sequence[str | None]) -> bool:
    values = question.evidence | {question.outdated}
    return next((name for name in found if name in values), None) in question.evidence


def print_blocks(dataset: Dataset, runs: dict[str, list[Outcome]]) -> None:
    def row(label: str, figure: Callable[[list[Outcome]], str]) -> list[str]:
        return [label, *map(figure, runs.values())]

    rows = [
        row("Evidence in the block", lambda run: f"{_quoted(run):.3f}"),
        row("Its mean size, in tokens", lambda run: f"{fmean(o.tokens for o in run):,.0f}"),
    ]
    for language in dict.fromkeys(corpus.language for corpus in dataset.corpora):
        empty = ([not o.hits for o in run if o.language == language] for run in runs.values())
        rows.append([f"Empty, {language}", *(_share(flags) for flags in empty)])
    for low, high in pairwise(SCORE_BANDS if dataset.name == LOCOMO else ()):
        bands = (_share(_right_between(run, low, high)) for run in runs.values())
        rows.append([f"Hits scored {low:.1f} to {high:.1f} that are evidence", *bands])
    print_table([dataset.name, *runs], rows)


def _quoted(run: list[Outcome]) -> float:
    return fmean(outcome.question.recall(outcome.quoted) for outcome in run)


def _right_between(run: list[Outcome], low: float, high: float) -> list[bool]:
    return [
        hit in outcome.question.evidence
        for outcome in run
        for hit, score in zip(outcome.hits, outcome.scores, strict=True)
        if low <= score < high
    ]


def _share(flags: list[bool]) -> str:
    return f"{fmean(flags):.1%} of {len(flags):,}" if flags else "none"


def print_off_topic(dataset: Dataset, embedder: Embedder, modes: dict[str, bool]) -> None:
    prompts = labelled.tasks() if dataset.name == LOCOMO else labelled.off_topic("check")
    runs = [turned_away(dataset, prompts, embedder, vectors=on) for on in modes.values()]
    if runs[0]:
        rows = ([language, *(_share(run[language]) for run in runs)] for language in runs[0])
        print_table([f"{dataset.name}: off-topic prompts that come back empty", *modes], rows)


def peer_answers(dataset: Dataset, embedder: Embedder, *, mem0: bool) -> dict[str, Answers]:
    answers: dict[str, list[list[str]]] = defaultdict(list)
    for corpus in dataset.corpora:
        for name, found in plain_answers(corpus, embedder, HITS).items():
            answers[name] += found
    return {**answers, **({Mem0.name: mem0_answers(dataset, HITS)} if mem0 else {})}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument(
        "--mem0", nargs="*", default=[], metavar="SET", help="the sets to run it on"
    )
    parser.add_argument("--quick", action="store_true", help="only Quoth, with embeddings on")
    parser.add_argument("--chart", type=Path, help="write an SVG chart here")
    parser.add_argument("--model", default=DEFAULT_MODEL, help="the embedding model")
    arguments = parser.parse_args()
    embedder, bars = CachedEmbedder(load_embedder(arguments.model)), {}
    modes = {QUOTH: True} if arguments.quick else {QUOTH: True, KEYWORDS: False}
    everyday = labelled.everyday("check")
    changed = [labelled.changes("check", tuned=tuned) for tuned in (False, True)]
    ours = [everyday, *changed, *map(labelled.unchanged, changed)]
    for dataset in [*map(load, arguments.files), *ours]:
        runs = {name: ask(dataset, embedder, vectors=on) for name, on in modes.items()}
        answers: dict[str, Answers] = {name: [o.hits for o in run] for name, run in runs.items()}
        if not arguments.quick:
            answers |= peer_answers(dataset, embedder, mem0=dataset.name in arguments.mem0)
        print_recall(dataset, answers)
        print_blocks(dataset, runs)
        if dataset is everyday or dataset.name == LOCOMO:
            print_off_topic(dataset, embedder, modes)
        heading = f"{dataset.name}: recall@{dataset.k}, n={len(dataset.questions):,}"
        bars[heading] = {
            name: recall_at(dataset.k, dataset.questions, found) for name, found in answers.items()
        }
    if arguments.chart:
        arguments.chart.write_text(bar_chart("Recall by message", bars, QUOTH))


if __name__ == "__main__":
    main()
