"""`quoth eval`."""

import math
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import click

from quoth.types.common.plurals import counted

from .output import fail, json_option, print_json, progress_bar
from .remote import connected

if TYPE_CHECKING:
    from ..client.connection import Connection


COULD_NOT_RUN, BELOW_THRESHOLD = 1, 3
POLL_SECONDS = 0.5
WORSE_SHOWN = 20
GRADES = ("correct", "missed", "misread", "ungraded")


def _a_number(context: click.Context, option: click.Parameter, value: float | None) -> float | None:
    if value is not None and math.isnan(value):  # No figure is below it, so all would pass.
        raise click.BadParameter("must be a number from 0 to 1")
    return value


@click.command("eval")
@click.argument(
    "file",
    type=click.Path(path_type=Path),
    required=False,
    help="Cases to add first, as CSV or JSON Lines.",
)
@click.option(
    "--min-recall",
    type=click.FloatRange(min=0, max=1),
    callback=_a_number,
    help="Fail if recall is below this.",
)
@click.option(
    "--min-mrr",
    type=click.FloatRange(min=0, max=1),
    callback=_a_number,
    help="Fail if the mean reciprocal rank is below this.",
)
@click.option(
    "--min-accuracy",
    type=click.FloatRange(min=0, max=1),
    callback=_a_number,
    help="Fail if the share of correct answers is below this.",
)
@click.option("--no-answers", is_flag=True, help="Measure recall alone, and call no model.")
@click.option("--resume", metavar="ID", help="Grade what this evaluation left, and start no other.")
@click.option("--limit", type=click.IntRange(min=1), default=10, help="How many hits count.")
@click.option("--label", help="A name for it, such as a commit.")
@click.option("--timeout", type=click.IntRange(min=1), default=1800, help="Seconds to wait for it.")
@json_option
def evaluate(
    file: Path | None,
    min_recall: float | None,
    min_mrr: float | None,
    min_accuracy: float | None,
    no_answers: bool,
    resume: str | None,
    limit: int,
    label: str | None,
    timeout: int,
    as_json: bool,
) -> None:
    """Run the project's evaluation cases. Exits 3 below a threshold, and 1 if it could not run."""
    if no_answers and min_accuracy is not None:
        raise click.UsageError("--min-accuracy cannot be combined with --no-answers.")
    if resume and (file or no_answers or label):
        raise click.UsageError("--resume takes no file, --label or --no-answers.")
    with connected(status=COULD_NOT_RUN) as server:
        if file:
            _upload(server, file)
        if resume:
            started = server.request("POST", f"evaluations/{quote(resume, safe='')}/resume")
        else:
            new = {"label": label, "limit": limit} | ({"answers": False} if no_answers else {})
            started = server.request("POST", "evaluations", json=new)
        result = _finished(server, started, timeout)
        wanted = {"only": "worse", "limit": WORSE_SHOWN}
        worse = server.request("GET", f"evaluations/{result['id']}/outcomes", params=wanted)
    given = {"recall": min_recall, "mrr": min_mrr, "accuracy": min_accuracy}
    thresholds = {name: least for name, least in given.items() if least is not None}
    unmeasured = {name: why for name in thresholds if (why := _why_unmeasured(name, result))}
    shortfalls = [
        f"{name} {result[name]:g} is below {least:g}"
        for name, least in thresholds.items()
        if name not in unmeasured and result[name] < least
    ]
    if as_json:
        print_json(result | {"passed": not (shortfalls or unmeasured)})
    else:
        _report(result, worse["results"])
    if shortfalls:
        fail(", and ".join(shortfalls) + ".", BELOW_THRESHOLD)
    for name, why in unmeasured.items():
        fail(f"--min-{name} cannot be checked. {why}", COULD_NOT_RUN)


def _why_unmeasured(name: str, result: dict[str, Any]) -> str | None:
    """Accuracy over some of the cases neither meets a threshold nor misses it."""
    if name != "accuracy":
        return "No case expects a record." if result[name] is None else None
    if not (grades := result.get("grades")):
        return "No case expects an answer."
    return grades["problem"] if grades["ungraded"] else None


def _upload(server: "Connection", file: Path) -> None:
    try:
        content = file.read_bytes()
    except OSError as error:
        fail(f"{file} cannot be read: {error.strerror}.", COULD_NOT_RUN)
    added = server.request("POST", "cases/upload", content=content)
    click.echo(f"{file.name}: {added['added']} new, {added['existing']} there already.", err=True)
    if added["ignored"]:
        click.echo(f"Columns that were not used: {', '.join(added['ignored'])}.", err=True)


def _finished(server: "Connection", evaluation: dict[str, Any], timeout: int) -> dict[str, Any]:
    deadline = time.monotonic() + timeout
    with progress_bar("Evaluating") as show:
        while not evaluation["finished_at"] and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)
            evaluation = server.request("GET", f"evaluations/{evaluation['id']}")
            grades = evaluation.get("grades") or {}
            graded = sum(grades.get(grade, 0) for grade in GRADES)
            show(evaluation["done"] + graded, evaluation["cases"] + grades.get("cases", 0))
    if evaluation["status"] == "failed":
        fail(f"The evaluation failed. {evaluation['error']}", COULD_NOT_RUN)
    if evaluation["status"] != "complete":
        state = f"{evaluation['status']} after {timeout} seconds"
        fail(f"The evaluation is still {state}. It goes on in the server.", COULD_NOT_RUN)
    return evaluation


def _report(result: dict[str, Any], worse: list[dict[str, Any]]) -> None:
    figures = "No expected records"
    if result["recall"] is not None:
        figures = f"Recall@{result['limit']} {result['recall']:.3f}, MRR {result['mrr']:.3f}"
    changes = f"{result['better']} better, {result['worse']} worse"
    cases = counted(result["cases"], "case")
    keywords = " It ran on keywords only." if result["mode"] == "keywords" else ""
    click.echo(f"{figures} over {cases}: {changes}.{keywords}")
    if result.get("grades"):
        _report_grades(result, result["grades"])
    for outcome in worse:
        before, now = outcome.get("grade_before"), outcome.get("grade")
        if before != "correct" or now == "correct":
            before = _standing(outcome["recall_before"], outcome["rank_before"])
            now = _standing(outcome["recall"], outcome["rank"])
        click.echo(f"  worse: {outcome['case']['query'][:80]!r}: {before} -> {now}")


def _report_grades(result: dict[str, Any], grades: dict[str, Any]) -> None:
    if result["accuracy"] is not None:
        answers = counted(grades["cases"] - grades["ungraded"], "answer")
        wrong = f"{grades['missed']} missed the evidence, {grades['misread']} misread it"
        click.echo(f"Accuracy {result['accuracy']:.3f} over {answers}: {wrong}.")
    if grades["model"]:
        cost = "" if grades["cost_usd"] is None else f", for ${grades['cost_usd']:,.4f}"
        click.echo(f"{grades['model']} used {counted(grades['tokens'], 'token')}{cost}.")
    if grades["ungraded"]:
        click.echo(
            f"{counted(grades['ungraded'], 'case')} could not be graded. {grades['problem']}"
        )
        click.echo(f"To grade the rest: quoth eval --resume {result['id']}")


def _standing(recall: float, rank: int | None) -> str:
    return f"{recall:.0%} found, first at rank {rank}" if rank else "not found"
