"""Get Django and the data folder ready, for any command that works on the server's machine."""

import os

import django
from django.conf import settings
from django.core.management import call_command
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from quoth.engine.db.flush import flush
from quoth.environment import BadSetting

from . import database
from .backups import swap
from .postgres import transfer


def configure() -> None:
    os.umask(0o077)  # All that the server writes is for its own user alone.
    os.environ["DJANGO_SETTINGS_MODULE"] = "quoth.settings"
    django.setup()
    database.require_as_before(settings.QUOTH_DATA_DIR)


def prepare() -> None:
    """Configure, then migrate. Any number of processes may do this at once."""
    configure()
    with FileLock(settings.QUOTH_DATA_DIR / "migrate.lock"):
        finish_restore()
        if settings.QUOTH_NODE:
            migrate()
            join()
        elif connection.vendor == "postgresql":
            _claim_database()
            migrate()
            require_no_nodes()
        else:
            database.choose_journal(settings.QUOTH_DATA_DIR / database.FILE)
            migrate()


def join() -> None:
    """As a node. Call it holding `migrate.lock`."""
    from accounts import nodes

    nodes.join(has_projects=(settings.QUOTH_DATA_DIR / database.MARK).exists())
    mark_as_on_postgres()
    if settings.CACHES["default"]["LOCATION"] not in connection.introspection.table_names():
        with transaction.atomic():  # One node at a time.
            call_command("createcachetable", verbosity=0)


def require_no_nodes() -> None:
    from accounts.models import Node

    if names := ", ".join(Node.objects.filter(retired_at=None).values_list("name", flat=True)):
        raise BadSetting(
            f"The database is shared by nodes ({names}). Set QUOTH_NODE, QUOTH_NODE_URL and "
            "QUOTH_NODE_TOKEN as this node's server has them."
        )


def mark_as_on_postgres() -> None:
    if not (mark := settings.QUOTH_DATA_DIR / database.MARK).exists():
        mark.touch()
        flush(mark.parent)


def migrate() -> None:
    """Call it holding `migrate.lock`."""
    executor = MigrationExecutor(connection)
    graph = executor.loader.graph
    if any(key not in graph.nodes for key in executor.loader.applied_migrations):
        raise BadSetting(
            f"A later version of Quoth wrote {settings.QUOTH_DATA_DIR}. "
            "Upgrade Quoth. Nothing was changed."
        )
    if executor.migration_plan(graph.leaf_nodes()):
        # All or none. Django alone notes a migration after its commit, and a start that is killed
        # between the two could never be retried.
        with connection.constraint_checks_disabled(), transaction.atomic():
            call_command("migrate", interactive=False, verbosity=0)


def finish_restore() -> None:
    """Call it holding `migrate.lock`. It can be repeated, wherever it was interrupted."""
    swap.settle(settings.QUOTH_DATA_DIR)
    database.require_as_before(settings.QUOTH_DATA_DIR)
    if (restored := settings.QUOTH_DATA_DIR / swap.FOR_POSTGRES).exists():
        migrate()
        transfer.load(restored)
        for path in sorted(restored.parent.glob(f"{restored.name}*")):
            path.unlink()
        flush(restored.parent)


def _claim_database() -> None:
    """A second data folder would answer for the first one's projects, from empty files."""
    from accounts.models import Project

    if (settings.QUOTH_DATA_DIR / database.MARK).exists():
        return
    has_table = Project._meta.db_table in connection.introspection.table_names()
    if has_table and Project.objects.exists():
        raise BadSetting(
            f"The database has projects whose files are not in {settings.QUOTH_DATA_DIR}. Set "
            "QUOTH_DATA_DIR to their folder, use an empty database, or run `quoth restore` or "
            "`quoth recover`. To add a server beside it, set QUOTH_NODE."
        )
    mark_as_on_postgres()
