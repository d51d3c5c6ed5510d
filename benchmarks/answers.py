"""How often a model answers rightly from Quoth: python -m benchmarks.answers FILE ...

Each history of LoCoMo or LongMemEval becomes a memory with an evaluation, which asks and grades.
The memories are kept, so the same command goes on from wherever it was stopped.
"""

import argparse
import hashlib
import re
import shutil
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from filelock import FileLock, Timeout

from memory.services.pagination import every_row
from quoth.engine.compiler.providers import endpoints
from quoth.engine.compiler.tasks import CompilerError
from quoth.engine.embeddings.embedders import DEFAULT_MODEL, Embedder
from quoth.engine.embeddings.embedding_jobs import load_embedder
from quoth.engine.evaluations.grades import MOST_STRIKES
from quoth.engine.memory import Memory
from quoth.types.evaluations import Evaluation, Outcome

from .datasets import Corpus, Dataset, Question, load
from .embedding_cache import CachedEmbedder, cache_folder
from .stores import stored
from .tables import print_table

ANSWERABLE, NO_ANSWER = "all with an answer", "no answer"
PRICING_PROVIDERS = ("openrouter", "claude")  # They say what each call cost.


@dataclass(frozen=True, slots=True)
class Cap:
    """For all that a folder's memories have ever spent. Each one's own cap is what is left."""

    dollars: float | None
    tokens: int | None


@dataclass(frozen=True, slots=True)
class Spent:
    dollars: float = 0
    tokens: int = 0


class Bench:
    def __init__(self, folder: Path, compiler: str, cap: Cap, embedder: Embedder) -> None:
        self._folder, self._compiler, self._cap, self._embedder = folder, compiler, cap, embedder
        self._spent: dict[Path, Spent] = {}
        self.problem: str | None = None
        """Why it has stopped asking."""
        self.last_failure: str | None = None
        self._failures = 0
        for path in folder.glob("*.db"):
            with Memory(path, embedding_model="none") as memory:
                self._count(path, memory)

    @property
    def spent(self) -> Spent:
        each = self._spent.values()
        return Spent(sum(one.dollars for one in each), sum(one.tokens for one in each))

    def outcomes(self, corpus: Corpus) -> list[tuple[Question, Outcome | None]]:
        """A question that a history has twice is asked once."""
        questions = list({one.text: one for one in reversed(corpus.questions)}.values())[::-1]
        digest = hashlib.sha256(repr((corpus.records, list(map(_case, questions)))).encode())
        path = self._folder / f"{digest.hexdigest()[:24]}.db"
        if not path.exists():
            if self.problem:
                return [(question, None) for question in questions]
            self._build(path, corpus)
        with Memory(path, embedding_model=self._embedder) as memory:
            ids = memory.add_cases(cases=list(map(_case, questions))).ids
            evaluation = next(iter(memory.evaluations().results), None)
            if not self.problem:
                evaluation = self._evaluate(path, memory, evaluation)
            rows = every_row(partial(_page, memory, evaluation.id), {}) if evaluation else ()
            found = {outcome.case.id: outcome for outcome in rows}
        return [(one, found.get(case)) for one, case in zip(questions, ids, strict=True)]

    def _build(self, path: Path, corpus: Corpus) -> None:
        with stored(corpus, self._embedder) as built:
            shutil.copy(built, part := path.with_suffix(".part"))
        part.replace(path)

    def _evaluate(self, path: Path, memory: Memory, begun: Evaluation | None) -> Evaluation:
        """A memory's caps are for its month, so they are that month's spending and what is left."""
        cap, spent, month = self._cap, self.spent, memory.ledger().total
        dollars = cap.dollars and max(cap.dollars - spent.dollars, 0) + (month.cost_usd or 0)
        tokens = cap.tokens and max(cap.tokens - spent.tokens, 0) + month.tokens
        memory.configure(
            mode="intelligence", compiler=self._compiler, spending_cap_usd=dollars, token_cap=tokens
        )
        with memory._database.write() as db:  # A killed call's. The folder's lock rules out others.
            db.execute("DELETE FROM reservations")
        done = memory.resume_evaluation(begun.id) if begun else memory.start_evaluation()
        self._count(path, memory)
        self.problem = done.error or self._obstacle(memory, done)
        return done

    def _obstacle(self, memory: Memory, done: Evaluation) -> str | None:
        """One question that fails is left for the next run. What would fail them all stops it."""
        paid = memory.ledger(since=date.min).total
        unknown = paid.uncounted_calls if self._cap.tokens else paid.unpriced_calls
        if done.grades is None:
            return None
        if done.grades.graded and paid.calls and unknown == paid.calls:
            return "The provider does not say what its calls use, so the cap cannot be kept."
        self.last_failure = done.grades.problem or self.last_failure
        if done.grades.cause == "cap":
            return "Too little is left of the cap. Raise it to go on."
        self._failures = self._failures + done.grades.ungraded if done.grades.ungraded else 0
        return done.grades.problem if self._failures >= MOST_STRIKES else None

    def _count(self, path: Path, memory: Memory) -> None:
        paid = memory.ledger(since=date.min).total
        self._spent[path] = Spent(paid.cost_usd or 0, paid.tokens)


def _page(memory: Memory, evaluation_id: str, paging: Any) -> Any:
    return memory.outcomes(evaluation_id, **paging)


def _case(question: Question) -> dict[str, Any]:
    case = {"query": question.text, "parameters": {"now": question.now.isoformat()}}
    if question.answer is None:
        return case | {"unanswerable": True}
    return case | {"expected": sorted(question.evidence), "expected_answer": question.answer}


def print_accuracy(dataset: Dataset, results: list[tuple[Question, Outcome | None]]) -> None:
    """A row has an accuracy only once all of its questions are graded."""
    groups: dict[str, list[Outcome | None]] = defaultdict(list)
    for question, outcome in sorted(results, key=lambda p: (p[0].answer is None, p[0].category)):
        for group in (NO_ANSWER,) if question.answer is None else (ANSWERABLE, question.category):
            groups[group].append(outcome)

    def rows() -> Iterator[list[object]]:
        for group, outcomes in groups.items():
            count = Counter(outcome and outcome.grade for outcome in outcomes)
            graded = [count[grade] for grade in ("correct", "missed", "misread")]
            left = len(outcomes) - sum(graded)
            recalls = [one.recall for one in outcomes if one and one.recall is not None]
            accuracy = "unfinished" if left else f"{count['correct'] / len(outcomes):.3f}"
            recall = f"{fmean(recalls):.3f}" if recalls and None not in outcomes else "none"
            yield [f"{group}, n={len(outcomes)}", accuracy, *graded, left, recall]

    columns = ["Accuracy", "Correct", "Missed", "Misread", "Ungraded", "Recall@10 by message"]
    print_table([dataset.name, *columns], rows())


def _positive(kind: type[int] | type[float], text: str) -> float:
    if not 0 < (number := kind(text)) < float("inf"):
        raise argparse.ArgumentTypeError("must be above 0")
    return number


def _arguments(given: list[str] | None) -> tuple[argparse.Namespace, str]:
    """With the name of the compiler's model."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--compiler", required=True, help="one of QUOTH_COMPILERS")
    parser.add_argument("--cap-usd", type=partial(_positive, float), help="for all runs together")
    parser.add_argument("--cap-tokens", type=partial(_positive, int), help="for all runs together")
    parser.add_argument("--histories", type=partial(_positive, int), help="only the first so many")
    parser.add_argument("--folder", type=Path, help="where the work is kept")
    parser.add_argument("--model", default=DEFAULT_MODEL, help="the embedding model")
    arguments = parser.parse_args(given)
    try:
        endpoint = endpoints.find(arguments.compiler)
    except CompilerError as error:
        parser.error(str(error))
    if not (arguments.cap_usd or arguments.cap_tokens):
        parser.error("Give --cap-usd or --cap-tokens: every question is paid for.")
    is_priced = endpoint.input_price is not None or endpoint.provider in PRICING_PROVIDERS
    if not (arguments.cap_tokens or is_priced):
        parser.error("The compiler has no INPUT_PRICE and OUTPUT_PRICE. Set them, or --cap-tokens.")
    return arguments, endpoint.model_name


def main(given: list[str] | None = None) -> None:
    arguments, model = _arguments(given)
    datasets = [load(file, with_answers=True) for file in arguments.files]
    embedder = CachedEmbedder(load_embedder(arguments.model))
    name = re.sub(r"[^\w.-]+", "-", f"{model}_{embedder.name}")
    folder = (arguments.folder or cache_folder() / "answers") / name
    folder.mkdir(parents=True, exist_ok=True)
    cap, left = Cap(arguments.cap_usd, arguments.cap_tokens), 0
    try:
        with FileLock(folder / "lock", timeout=0):
            bench = Bench(folder, arguments.compiler, cap, embedder)
            for dataset in datasets:
                results = []
                for corpus in dataset.corpora[: arguments.histories]:
                    results += bench.outcomes(corpus)
                    print(f"{dataset.name}: {corpus.name}", file=sys.stderr)
                print_accuracy(dataset, results)
                left += sum(not one or one.grade in (None, "ungraded") for _, one in results)
    except Timeout:
        sys.exit(f"Another run is using {folder}.")
    cost = f" and ${bench.spent.dollars:,.2f}" if bench.spent.dollars else ""
    print(f"\n{model} answered and judged, for {bench.spent.tokens:,} tokens{cost} in {folder}.")
    if left:
        why = bench.problem or bench.last_failure
        sys.exit(f"{left:,} questions are ungraded. {why} The same command goes on from here.")


if __name__ == "__main__":
    main()
