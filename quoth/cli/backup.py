"""`quoth backup` and `quoth restore`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path

import click

from ..environment import data_folder
from .local import on_data_folder
from .output import fail, json_option, listed, print_json, warn, yes_option


@click.command()
@click.argument(
    "path",
    type=click.Path(path_type=Path),
    default=Path(),
    help="A new file, or a folder to put one in.",
)
@click.option(
    "--skip-damaged",
    is_flag=True,
    help="Leave out a project that is damaged, or whose node is down.",
)
@json_option
def backup(path: Path, skip_damaged: bool, as_json: bool) -> None:
    """Write a verified backup of accounts and every project. The server may keep running."""
    if path.is_dir():
        path /= f"quoth-backup-{datetime.now(UTC):%Y%m%d-%H%M%S}.zip"
    if not path.parent.is_dir():
        fail(f"There is no folder {path.parent}.")
    with on_data_folder(migrate=False), _explaining_files():
        from django.db import DatabaseError

        from quoth.server import startup
        from quoth.server.backups import control_plane, save

        control_plane.require()
        startup.prepare()
        manifest = save.back_up(path.absolute(), skip_damaged=skip_damaged)
        try:
            save.note(manifest)
        except DatabaseError as error:  # A full data disk is just when a backup is wanted.
            warn(f"The backup is sound, but is not in the audit trail: {error}.")
    for slug in manifest.left_out:
        warn(f"The project {slug} could not be read, and its records were left out.")
    if as_json:
        print_json({"path": path, **manifest.model_dump(mode="json")})
    else:
        records = sum(project.records for project in manifest.projects)
        click.echo(f"Wrote and verified {path}")
        click.echo(f"Projects: {len(manifest.projects):,}. Records: {records:,}.")


@click.command()
@click.argument(
    "path", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="A backup."
)
@yes_option
@click.option("--check", is_flag=True, help="Verify the backup's checksums, and restore nothing.")
@click.option(
    "--erasures-from",
    type=click.Path(exists=True, path_type=Path),
    multiple=True,
    callback=listed,
    help="A newer backup, or a folder of them, whose erasures are applied. Repeat it. "
    "Those beside the backup always are.",
)
@click.option(
    "--skip-damaged", is_flag=True, help="Go on if later erasures cannot be read from a file."
)
@json_option
def restore(
    path: Path,
    yes: bool,
    check: bool,
    erasures_from: list[Path] | None,
    skip_damaged: bool,
    as_json: bool,
) -> None:
    """Replace the data folder's contents with a backup. What was erased since stays erased."""
    if check:
        return _check(path, as_json)
    question = f"Replace the data in {data_folder()}? What was stored since the backup is lost."
    with on_data_folder(migrate=False), _explaining_files():
        from quoth.server.backups.restore import restore as restore_folder

        done = restore_folder(
            path,
            erasures_from=erasures_from or (),
            skip_damaged=skip_damaged,
            confirm=lambda: yes or click.confirm(question, abort=True, err=True),
        )
    for warning in done.warnings:
        warn(warning)
    if as_json:
        return print_json(asdict(done))
    click.echo(f"Restored the backup of {done.made_at:%Y-%m-%d %H:%M} UTC to {data_folder()}")
    counts = {
        "Projects": len(done.projects),
        "Records erased again": done.erased_again,
        "Projects deleted again": len(done.deleted_again),
        "Keys ended again": done.keys_ended_again,
    }
    click.echo(" ".join(f"{what}: {count:,}." for what, count in counts.items() if count))
    if newer := done.newer_backups:
        click.echo(f"Newer backups read for erasures: {len(newer):,}. The newest is {newer[0]}")
    known = f"Erasures are known up to {done.erasures_known_until:%Y-%m-%d %H:%M:%S} UTC"
    if not done.erasures_missing:
        return click.echo(f"{known}, which is now.")
    return click.echo(
        f"{known}. Whatever was erased after that is back: erase it again, or restore again with "
        "--erasures-from and a newer backup."
    )


def _check(path: Path, as_json: bool) -> None:
    with on_data_folder(migrate=False), _explaining_files():
        from quoth.server.backups import archive

        manifest = archive.verify(path)
    if as_json:
        print_json(manifest.model_dump(mode="json"))
    else:
        click.echo(f"{path} is whole. It was made on {manifest.created_at:%Y-%m-%d %H:%M} UTC.")


@contextmanager
def _explaining_files() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        fail(f"{error.filename or 'A file'} cannot be read or written: {error.strerror}.")
