"""`quoth doctor`."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from itertools import groupby
from typing import TYPE_CHECKING

import click

from ..environment import data_folder, text
from .local import on_data_folder
from .output import fail, json_option, print_json

if TYPE_CHECKING:
    from ..types.jobs import Finding


COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}
ALWAYS_TOLD = ("node ", "replica")  # Their figures matter even when all is well.


@click.command()
@click.option("--full", is_flag=True, help="Also read every index entry and text.")
@json_option
def doctor(full: bool, as_json: bool) -> None:
    """Check the data folder and the agents' install, and name each fix. Exits 1 on a failure."""
    from ..agents import checks, local_key
    from ..types.jobs import Finding

    is_server = local_key.has_data_folder()
    of_agents = list(checks.run()) if checks.is_set_up() or not is_server else []
    if not is_server and not of_agents:
        fail(
            f"{data_folder()} has no control plane, and no key is saved. Set QUOTH_DATA_DIR to the "
            "server's folder, start one with `quoth serve`, or run `quoth login URL`."
        )
    of_server = _check_data_folder(full=full) if is_server else []
    if not is_server and text("QUOTH_DATA_DIR"):
        detail = f"{data_folder()} has no control plane, so no server was checked."
        of_agents.append(Finding("data folder", "warning", detail, "Check QUOTH_DATA_DIR."))
    findings = [*of_server, *of_agents]
    healthy = all(finding.status != "failed" for finding in findings)
    if as_json:
        print_json({"ok": healthy, "checks": [asdict(finding) for finding in findings]})
    else:
        for project, group in groupby(of_server, key=lambda finding: finding.project):
            _show(f"Project {project}" if project else "Server", list(group))
        if of_agents:
            _show("Coding agents", of_agents)
    raise SystemExit(not healthy)


def _check_data_folder(*, full: bool) -> list["Finding"]:
    with on_data_folder(migrate=False):
        from django.db import DatabaseError

        from quoth.server import checks, startup
        from quoth.server.backups import control_plane, swap

        with suppress(DatabaseError):  # The checks report it.
            control_plane.require()
            if not swap.is_under_way(data_folder()):
                startup.prepare()
        return list(checks.run(full=full))


def _show(title: str, findings: Sequence["Finding"]) -> None:
    click.secho(title, bold=True)
    told = [one for one in findings if one.status != "ok" or one.check.startswith(ALWAYS_TOLD)]
    if passed := [finding.check for finding in findings if finding not in told]:
        click.echo(f"  {_label('ok')} {', '.join(passed)}")
    for finding in told:
        click.echo(f"  {_label(finding.status)} {finding.check}: {finding.detail}")
        if finding.status != "ok":
            click.echo(f"{'':10}Fix: {finding.fix}")


def _label(status: str) -> str:
    return click.style(f"{status:7}", COLOURS[status])
