"""Get Django and the data folder ready, for any command that works on the server's machine."""

import os

import django
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from .backups import swap
from .environment import BadSetting


def configure() -> None:
    os.umask(0o077)  # All that the server writes is for its own user alone.
    os.environ["DJANGO_SETTINGS_MODULE"] = "quoth.settings"
    django.setup()


def prepare() -> None:
    """Configure, then migrate. Any number of processes may do this at once."""
    configure()
    with FileLock(settings.QUOTH_DATA_DIR / "migrate.lock"):
        swap.settle(settings.QUOTH_DATA_DIR)
        executor = MigrationExecutor(connection)
        graph = executor.loader.graph
        if any(key not in graph.nodes for key in executor.loader.applied_migrations):
            raise BadSetting(
                f"A later version of Quoth wrote {settings.QUOTH_DATA_DIR}. "
                "Upgrade Quoth. Nothing was changed."
            )
        if executor.migration_plan(graph.leaf_nodes()):
            call_command("migrate", interactive=False, verbosity=0)
