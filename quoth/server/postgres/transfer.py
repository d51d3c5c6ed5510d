"""Copy the control plane between PostgreSQL and an SQLite file.

Backups hold the file, so they need no `pg_dump`, and one made on either restores to either.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from django.apps import apps
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DEFAULT_DB_ALIAS, connection, connections, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.utils import ConnectionHandler

from .. import database

ROWS_AT_ONCE = 2000


@contextmanager
def using_file(path: Path) -> Iterator[None]:
    """Within the block, this thread's control plane is that file."""
    usual = connections[DEFAULT_DB_ALIAS]
    connections[DEFAULT_DB_ALIAS] = file = _opened(path)
    try:
        yield
    finally:
        file.close()
        connections[DEFAULT_DB_ALIAS] = usual


def save(path: Path) -> None:
    """From one snapshot, which holds up no writer."""
    with closing(connections.create_connection(DEFAULT_DB_ALIAS)) as source, using_file(path):
        call_command("migrate", interactive=False, verbosity=0)
        with source.cursor() as cursor:
            cursor.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
        _replace_rows(source)


@transaction.atomic
def load(path: Path) -> None:
    """Replace all that the control plane holds with the file's rows."""
    with closing(_opened(path)) as source:
        _replace_rows(source)
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), _models()):
            cursor.execute(statement)


@transaction.atomic
def rehearse(path: Path) -> None:
    """Fail as `load` would, and change nothing. Sequences are left, as they do not roll back."""
    with closing(_opened(path)) as source:
        _replace_rows(source)
    connection.check_constraints()
    transaction.set_rollback(True)


def _models() -> list[Any]:
    return [model for model in apps.get_models(include_auto_created=True) if not model._meta.proxy]


def _opened(path: Path) -> BaseDatabaseWrapper:
    handler = ConnectionHandler({DEFAULT_DB_ALIAS: database.in_file(path)})
    return handler.create_connection(DEFAULT_DB_ALIAS)


@transaction.atomic
def _replace_rows(source: BaseDatabaseWrapper) -> None:
    """Foreign keys are checked at the commit, so the order of tables does not matter."""
    target = connections[DEFAULT_DB_ALIAS]
    with target.cursor() as cursor:
        for model in _models():
            table, fields = target.ops.quote_name(model._meta.db_table), model._meta.concrete_fields
            columns = ", ".join(target.ops.quote_name(str(field.column)) for field in fields)
            insert = f"INSERT INTO {table} ({columns}) VALUES ({', '.join(['%s'] * len(fields))})"
            cursor.execute(f"DELETE FROM {table}")
            for rows in _pages(source, model):
                prepared = [
                    [f.get_db_prep_save(v, target) for f, v in zip(fields, row, strict=True)]
                    for row in rows
                ]
                cursor.executemany(insert, prepared)


def _pages(source: BaseDatabaseWrapper, model: Any) -> Iterator[list[Any]]:
    """By primary key, so that a long request log is never in memory whole."""
    fields = model._meta.concrete_fields
    rest = every = model._base_manager.order_by("pk").values_list(*(f.attname for f in fields))
    while rows := list(rest[:ROWS_AT_ONCE].query.get_compiler(connection=source).results_iter()):
        yield rows
        rest = every.filter(pk__gt=rows[-1][fields.index(model._meta.pk)])
