"""`quoth eval`."""

import math
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from quoth.types.common.plurals import counted

from .output import fail, json_option, print_json, progress_bar
from .remote import connected

if TYPE_CHECKING:
    from ..client.connection import Connection


COULD_NOT_RUN, BELOW_THRESHOLD = 1, 3
POLL_SECONDS = 0.5
WORSE_SHOWN = 20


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
@click.option("--limit", type=click.IntRange(min=1), default=10, help="How many hits count.")
@click.option("--label", help="A name for it, such as a commit.")
@click.option("--timeout", type=click.IntRange(min=1), default=1800, help="Seconds to wait for it.")
@json_option
def evaluate(
    file: Path | None,
    min_recall: float | None,
    min_mrr: float | None,
    limit: int,
    label: str | None,
    timeout: int,
    as_json: bool,
) -> None:
    """Run the project's evaluation cases. Exits 3 below a threshold, and 1 if it could not run."""
    with connected(status=COULD_NOT_RUN) as server:
        if file:
            _upload(server, file)
        started = server.request("POST", "evaluations", json={"label": label, "limit": limit})
        result = _finished(server, started, timeout)
        wanted = {"only": "worse", "limit": WORSE_SHOWN}
        worse = server.request("GET", f"evaluations/{result['id']}/outcomes", params=wanted)
    shortfalls = [
        f"{name} {result[name]:g} is below {least:g}"
        for name, least in {"recall": min_recall, "mrr": min_mrr}.items()
        if least is not None and result[name] < least
    ]
    if as_json:
        print_json(result | {"passed": not shortfalls})
    else:
        _report(result, worse["results"])
    if shortfalls:
        fail(", and ".join(shortfalls) + ".", BELOW_THRESHOLD)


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
            show(evaluation["done"], evaluation["cases"])
    if evaluation["status"] == "failed":
        fail(f"The evaluation failed. {evaluation['error']}", COULD_NOT_RUN)
    if evaluation["status"] != "complete":
        state = f"{evaluation['status']} after {timeout} seconds"
        fail(f"The evaluation is still {state}. It goes on in the server.", COULD_NOT_RUN)
    return evaluation


def _report(result: dict[str, Any], worse: list[dict[str, Any]]) -> None:
    figures = f"Recall@{result['limit']} {result['recall']:.3f}, MRR {result['mrr']:.3f}"
    changes = f"{result['better']} better, {result['worse']} worse"
    cases = counted(result["cases"], "case")
    keywords = " It ran on keywords only." if result["mode"] == "keywords" else ""
    click.echo(f"{figures} over {cases}: {changes}.{keywords}")
    for outcome in worse:
        before = _standing(outcome["recall_before"], outcome["rank_before"])
        now = _standing(outcome["recall"], outcome["rank"])
        click.echo(f"  worse: {outcome['case']['query'][:80]!r}: {before} -> {now}")


def _standing(recall: float, rank: int | None) -> str:
    return f"{recall:.0%} found, first at rank {rank}" if rank else "not found"
