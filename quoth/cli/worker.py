"""`quoth worker`."""

import os

import click

from quoth.server import worker_settings

from .. import environment, layout
from .output import fail

LANE_NAMES = ("embed", "compile")


@click.command()
@click.option("--lane", type=click.Choice(LANE_NAMES), help="Take only this kind of job.")
@click.option(
    "--threads",
    type=click.IntRange(min=1),
    help="Embedding jobs at once. By default, half the cores.",
)
def worker(lane: str | None, threads: int | None) -> None:
    """Run a Celery worker, for a server that has QUOTH_REDIS_URL set."""
    try:
        if not worker_settings.redis_url():
            fail("Set QUOTH_REDIS_URL, here and on the server. Without it, it runs its own jobs.")
        widths = {
            "embed": threads or max(1, (os.cpu_count() or 1) // 2),
            "compile": worker_settings.compile_threads(),
        }
        layout.expose_apps()
        from memory.services.jobs.protocol import LANES
        from memory.services.jobs.worker_client import ServerRefused
        from quoth.server import celery

        try:
            celery.wait_for_server()
        except ServerRefused as error:
            fail(str(error))
    except environment.BadSetting as error:
        fail(str(error))
    raise SystemExit(celery.run({one: widths[one] for one in LANES if lane in (None, one)}))
