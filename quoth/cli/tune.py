"""`quoth tune`."""

import time
from typing import Any

import click

from quoth.types.common.plurals import counted

from .evaluate import POLL_SECONDS
from .output import fail, json_option, print_json, progress_bar, say
from .remote import connected

WEIGHTS_SHOWN = 5
_VERSION = click.argument("version", type=click.IntRange(min=1), help="The version's number.")


@click.group("tune")
def tune() -> None:
    """Refit the ranker's weights to the project's cases and rated runs."""


@tune.command()
@click.option("--limit", type=click.IntRange(min=1), default=10, help="How many hits count.")
@click.option("--apply", "applies", is_flag=True, help="Apply it if its gain is real.")
@click.option("--timeout", type=click.IntRange(min=1), default=1800, help="Seconds to wait for it.")
@json_option
def fit(limit: int, applies: bool, timeout: int, as_json: bool) -> None:
    """Fit a new version, and compare it with the weights in use."""
    deadline = time.monotonic() + timeout
    with connected() as server, progress_bar("Tuning") as show:
        found = server.request("POST", "tunings", json={"limit": limit})
        route = f"tunings/{found['version']}"
        while not found["finished_at"] and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)
            found = server.request("GET", route)
            show(round(100 * found["progress"]), 100)
        if applies and found["can_apply"]:
            found = server.request("POST", f"{route}/apply")
    if not found["finished_at"]:
        fail(f"It is still {found['status']} after {timeout} seconds. It goes on in the server.")
    if not found["comparison"]:
        fail(
            f"The tuning failed. {found['error']}" if found["error"] else "The tuning was stopped."
        )
    _report(found, as_json, WEIGHTS_SHOWN)


@tune.command("list")
@json_option
def list_versions(as_json: bool) -> None:
    """List the latest versions."""
    with connected() as server:
        page = server.request("GET", "tunings")
    if as_json:
        print_json(page)
        return
    say(f"Recalls go by {_named(page['in_use'])}.")
    for found in page["results"]:
        figures = _figures(found) if found["comparison"] else ""
        say(f"{found['version']:>4}  {found['started_at'][:10]}  {_state(found):<9} {figures}")


@tune.command()
@_VERSION
@json_option
def show(version: int, as_json: bool) -> None:
    """Show a version's figures and all of its weights."""
    with connected() as server:
        _report(server.request("GET", f"tunings/{version}"), as_json, None)


@tune.command()
@_VERSION
def apply(version: int) -> None:
    """Have recalls go by a version that was offered."""
    with connected() as server:
        server.request("POST", f"tunings/{version}/apply")
    say(f"Recalls now go by {_named(version)}.")


@tune.command()
@_VERSION
def undo(version: int) -> None:
    """Go back to the weights that were in use before a version."""
    with connected() as server:
        undone = server.request("POST", f"tunings/{version}/undo")
    say(f"Recalls now go by {_named(undone['baseline'])}.")


def _report(found: dict[str, Any], as_json: bool, most: int | None) -> None:
    if as_json:
        print_json(found)
        return
    say(f"Version {found['version']}: {_state(found)}. {found['error'] or ''}".strip())
    if not (compared := found["comparison"]):
        return
    questions = counted(compared["questions"], "different question")
    say(f"Against {_named(found['baseline'])}, on {questions}, each held out of the fit:")
    say(f"  {_figures(found)}")
    say(f"  {compared['better']} better, {compared['worse']} worse, p = {compared['p_value']:g}")
    kinds = ("Question", "Request", "Question, no model", "Request, no model")
    say(f"{'Signal':<22}" + "".join(f"{kind:>20}" for kind in kinds))
    for weight in found["weights"][:most]:
        pairs = zip(weight["default"], weight["tuned"], strict=True)
        say(f"{weight['label']:<22}" + "".join(f"{f'{a:.2f} -> {b:.2f}':>20}" for a, b in pairs))
    if found["can_apply"]:
        say(f"To use it, run: quoth tune apply {found['version']}")


def _figures(found: dict[str, Any]) -> str:
    before, after = (found["comparison"][side] for side in ("before", "after"))
    recall, mrr = (f"{before[name]:.3f} -> {after[name]:.3f}" for name in ("recall", "mrr"))
    return f"Recall@{found['limit']} {recall}, MRR {mrr}"


def _state(found: dict[str, Any]) -> str:
    return str(found["status"]).replace("_", " ")


def _named(version: int | None) -> str:
    return f"version {version}" if version else "the default weights"
