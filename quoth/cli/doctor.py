"""`quoth doctor`."""

from contextlib import suppress
from dataclasses import asdict
from itertools import groupby
from typing import TYPE_CHECKING, Annotated

import typer

from ..environment import data_folder
from .local import on_data_folder
from .output import Json, print_json

if TYPE_CHECKING:
    from memory.engine.store.checks import Finding

commands = typer.Typer()

COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}


@commands.command(rich_help_panel="Server")
def doctor(
    full: Annotated[
        bool, typer.Option("--full", help="Also read every index entry and text.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Check the data folder, and name the fix for each fault. Exits 1 if any check fails."""
    with on_data_folder(migrate=False):
        from django.db import DatabaseError

        from .. import checkup, startup
        from ..backups import control_plane, swap

        control_plane.require()
        if not swap.is_under_way(data_folder()):
            with suppress(DatabaseError):  # The checks report it.
                startup.prepare()
        findings = list(checkup.run(full=full))
    healthy = all(finding.status != "failed" for finding in findings)
    if as_json:
        print_json({"ok": healthy, "checks": [asdict(finding) for finding in findings]})
    else:
        for project, group in groupby(findings, key=lambda finding: finding.project):
            _show(f"Project {project}" if project else "Server", list(group))
    raise typer.Exit(not healthy)


def _show(title: str, findings: list["Finding"]) -> None:
    typer.secho(title, bold=True)
    if passed := [finding.check for finding in findings if finding.status == "ok"]:
        typer.echo(f"  {_label('ok')} {', '.join(passed)}")
    for finding in findings:
        if finding.status != "ok":
            typer.echo(f"  {_label(finding.status)} {finding.check}: {finding.detail}")
            typer.echo(f"{'':10}Fix: {finding.fix}")


def _label(status: str) -> str:
    return typer.style(f"{status:7}", COLOURS[status])
