"""`quoth serve`."""

import json
import os
import socket
import sys

import click

from .. import __version__, environment
from ..credentials import write_private
from .local import on_data_folder
from .output import fail, warn

EVERYWHERE = {"0.0.0.0": "127.0.0.1", "::": "::1"}  # And how this machine then reaches it.
BACKLOG = 2048
OPEN_FILES = 10_240


@click.command()
@click.option("--host", default="127.0.0.1", help="The address to listen on.")
@click.option(
    "--port", type=click.IntRange(min=0, max=65535), default=8787, help="0 picks a free one."
)
@click.option(
    "--workers",
    type=click.IntRange(min=1, max=256),
    show_envvar=True,
    envvar="QUOTH_WORKERS",
    show_default="one for each core, up to 4",
    help="Server processes.",
)
def serve(host: str, port: int, workers: int | None) -> None:
    """Migrate, then serve the dashboard and the API, and run background jobs."""
    from django.db import connection

    from quoth.server import node_settings

    if sys.platform == "win32" and workers and workers > 1:
        fail("On Windows a server is one process. Leave out --workers and QUOTH_WORKERS.", 2)
    # Bound first, so that a second server fails before it replaces the first one's setup link.
    listener = _bind(host, port)
    _answer_to(host)
    _allow_open_files()
    local = f"http://{_in_url(EVERYWHERE.get(host, host))}:{listener.getsockname()[1]}"
    if node_settings.abandon_replica(environment.data_folder()):
        warn("QUOTH_REPLICA_URL is no longer set. Delete the replica: erasures will not reach it.")
    with on_data_folder():
        from quoth.server import duties, machine, metrics, service

        duties.take_up()
        metrics.reset()
        _record(local)
        greeting = _greeting(local)
        connection.close()  # This thread serves no requests.
    listener.listen(BACKLOG)  # Requests wait there until a process is ready.
    click.echo(greeting)
    if not service.run(listener, workers or machine.default_processes()):
        fail("A server process failed, so the server has stopped. The log has the cause.")


def _bind(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    listener = socket.socket(family, socket.SOCK_STREAM)
    if sys.platform == "win32":  # Or another program could bind the port too, and take its calls.
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_EXCLUSIVEADDRUSE, 1)
    else:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except OSError as error:
        fail(f"Cannot listen on {host}:{port}: {error.strerror}. Try another --host or --port.")
    return listener


def _answer_to(host: str) -> None:
    names = [socket.gethostname(), host] if host in EVERYWHERE else [host]
    allowed = [*environment.words("QUOTH_ALLOWED_HOSTS"), *map(_in_url, names)]
    os.environ["QUOTH_ALLOWED_HOSTS"] = ",".join(allowed)


def _allow_open_files() -> None:
    """Each open project holds several files, and macOS starts a process with room for 256."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < OPEN_FILES:
            most = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
            resource.setrlimit(resource.RLIMIT_NOFILE, (most, hard))


def _record(url: str) -> None:
    """Tell workers and agents on this machine where the server is. They never see half a file."""
    try:
        write_private(str(environment.data_folder() / "server.json"), json.dumps({"url": url}))
    except OSError as error:  # A server on a full disk can still recall.
        warn(f"server.json cannot be written: {error.strerror}.")


def _greeting(local: str) -> str:
    from django.conf import settings
    from django.db import OperationalError

    from accounts import setup
    from accounts.models import User

    lines = [f"Quoth {__version__} is at {local}, with its data in {settings.QUOTH_DATA_DIR}"]
    try:
        token = setup.issue_token()
    except OperationalError as error:  # A server on a full disk can still recall.
        token = None
        if not User.objects.exists():
            warn(f"A link to create the owner cannot be stored: {error}. Make room, and restart.")
    if token:
        link = f"{settings.QUOTH_PUBLIC_URL or local}/setup/{token}"
        lines += ["", "Create the owner's account with this link, which works once:", link, ""]
    return "\n".join(lines)


def _in_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host
