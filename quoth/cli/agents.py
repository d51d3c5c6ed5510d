"""`quoth setup`, `uninstall`, `login` and `hook`."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from .. import credentials, environment
from .local import on_data_folder
from .output import fail

if TYPE_CHECKING:
    from ..agents.configs.files import FileEdit


LOGIN_SECONDS = 20


AGENTS = ("claude-code", "codex", "cursor", "vscode")


dry_run_option = click.option("--dry-run", is_flag=True, help="Show the changes, and make none.")


@click.command()
@click.argument("agent", type=click.Choice(AGENTS))
@click.option("--project", help="On the server's machine: the project to make a key for.")
@dry_run_option
def setup(agent: str, project: str | None, dry_run: bool) -> None:
    """Give a coding agent Quoth's tools, and its hooks if it has them."""
    from ..agents import state
    from ..agents.configs.agents import configs

    with _faults_explained():
        files = configs()[agent]
        changes = [config.to_install() for config in files]  # A refusal comes before any change.
        click.echo(_find_key(project, dry_run=dry_run))
        if not dry_run:
            state.make()
            changes = [config.to_install() for config in files]  # The agent may be running.
        if not _make(changes, dry_run=dry_run, back_up=True):
            click.echo(f"{agent} is set up already.")
        elif not dry_run:
            trust = ", and trust the new hooks in /hooks" if agent == "codex" else ""
            click.echo(f"Restart {agent}{trust}. `quoth doctor` checks the install.")


@click.command()
@click.argument(
    "agent", type=click.Choice(AGENTS), required=False, help="The default is all of them."
)
@dry_run_option
def uninstall(agent: str | None, dry_run: bool) -> None:
    """Take Quoth's entries out of agents' configuration. Memory and the saved key stay."""
    from ..agents.configs.agents import LeftAlone, configs

    every = configs()
    chosen = (
        every[agent] if agent else [c for cs in every.values() for c in cs if c.mentions_quoth()]
    )
    changed, faults = False, []
    for config in chosen:
        try:
            changed |= _make([config.to_uninstall()], dry_run=dry_run, back_up=False)
        except LeftAlone as error:
            faults.append(str(error))
    if faults:
        fail(" ".join(faults))
    if not changed:
        click.echo("There was nothing to remove.")


@click.command()
@click.argument("url", default=credentials.DEFAULT_URL, envvar="QUOTH_URL")
@click.option("--allow-http", is_flag=True, help="Send the key unencrypted to another machine.")
def login(url: str, allow_http: bool) -> None:
    """Check a key and save it. It is read from stdin or QUOTH_API_KEY, or asked for."""
    from ..agents.local_key import is_here
    from ..agents.wire import RequestFailure, Server

    url = url.strip().rstrip("/").removesuffix("/api/v1")
    with _faults_explained():
        if "@" in url or not url.startswith(("http://", "https://")):
            fail("Give the server's address, such as https://quoth.example.com.")
        if url.startswith("http://") and not (allow_http or is_here(url)):
            fail("The key would travel unencrypted. Use https://, or add --allow-http.")
        key = _given_key()
        try:
            Server(url, key, "quoth-login").ask("status", until=time.monotonic() + LOGIN_SECONDS)
        except RequestFailure as failure:
            fail(f"{failure} Nothing was saved.")
        credentials.save(url, key)
    click.echo(f"Saved the key for {url} in {credentials.path()}.")


@click.command()
@click.argument("agent", default="", help="claude-code or codex.")
def hook(agent: str) -> None:
    """Answer one of an agent's events, given as JSON on stdin. `quoth setup` installs this."""
    from ..agents.hook import main

    main([agent])


def _given_key() -> str:
    """Never an argument, which other users and the shell's history would see."""
    piped = "" if sys.stdin.isatty() else sys.stdin.readline().strip()
    key = piped or environment.text("QUOTH_API_KEY")
    if not key and sys.stdin.isatty():
        key = click.prompt("API key", hide_input=True).strip()
    return key or fail("No key was given. Pipe one in, or set QUOTH_API_KEY.")


def _find_key(project: str | None, *, dry_run: bool) -> str:
    from ..agents import local_key

    chosen = environment.text("QUOTH_URL").rstrip("/")
    is_elsewhere = chosen and not local_key.is_here(chosen) and chosen != local_key.server_url()
    if local_key.has_data_folder() and (project or not is_elsewhere):
        with on_data_folder(migrate=not dry_run):
            return local_key.ensure(project, dry_run=dry_run)
    if project:
        fail(f"--project needs the server's data folder, and {environment.data_folder()} has none.")
    try:
        url, key = credentials.find()
    except credentials.NoCredentials:
        none = "There is no key yet. Run `quoth login URL`, or start `quoth serve` on this machine."
        return none if dry_run else fail(none)
    if key != credentials.saved().get("key"):
        return f"Using QUOTH_API_KEY, for {url}. Agents may not inherit it: `quoth login` saves it."
    return f"Using the saved key, for {url}."


def _make(changes: list["FileEdit"], *, dry_run: bool, back_up: bool) -> bool:
    """Whether there was anything to do."""
    from ..agents.configs.agents import naming

    changes = [change for change in changes if change.before != change.after]
    for change in changes:
        if dry_run:
            click.echo("\n".join([f"Would change {change.path}:", *change.diff()]))
            continue
        with naming(change.path):
            copy = change.back_up() if back_up else None
            change.apply()
        done = "Removed" if change.after is None else "Wrote"
        click.echo(f"{done} {change.path}" + (f" (backup: {copy.name})." if copy else "."))
    return bool(changes)


@contextmanager
def _faults_explained() -> Iterator[None]:
    from ..agents.configs.agents import LeftAlone

    try:
        yield
    except (LeftAlone, credentials.NoCredentials, ValueError) as error:
        fail(str(error))
    except OSError as error:
        fail(f"{error.filename}: {error.strerror}.")
