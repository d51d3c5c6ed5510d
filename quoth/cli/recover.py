"""`quoth recover`."""

from dataclasses import asdict

import click

from .local import on_data_folder
from .output import json_option, listed, print_json, warn


@click.command()
@click.argument("node", required=False, help="A lost node, whose projects this one is to take.")
@click.option("--project", multiple=True, callback=listed, help="Take only this one. Repeat it.")
@click.option(
    "--skip-missing", is_flag=True, help="Begin again, empty, a project that has no replica."
)
@json_option
def recover(node: str | None, project: list[str] | None, skip_missing: bool, as_json: bool) -> None:
    """Fetch from the replica what this data folder lacks, or take over a lost node's projects."""
    with on_data_folder(migrate=False):
        from quoth.server import recovery

        done = recovery.recover(node, slugs=project or (), skip_missing=skip_missing)
    if as_json:
        print_json(asdict(done))
    else:
        if done.control_plane:
            click.echo("Recovered the accounts and keys.")
        for slug, records in done.projects.items():
            click.echo(f"Recovered {slug}. Records: {records:,}.")
        if done.replaced:
            click.echo(f"The old node {done.replaced} can never write again. Wipe its disk.")
        if not (done.control_plane or done.projects or done.replaced or done.failed):
            click.echo("Nothing is missing here.")
    for slug, cause in done.failed.items():
        warn(f"{slug} was not recovered. {cause}")
    raise SystemExit(bool(done.failed))
