"""Read a key for every request, without building its query and its objects every time."""

from functools import cached_property
from typing import Any, Generic, TypeVar

from django.db import connection
from django.db.models import Model, QuerySet

K = TypeVar("K", bound=Model)

MOST_KEPT = 4096


class KeyReader(Generic[K]):
    """The row is always read afresh, so a change holds at once in every process.

    While it stays the same, requests share the objects that were made of it. Never change those.
    """

    def __init__(self, keys: QuerySet[K]) -> None:
        self._keys = keys.order_by()
        self._kept: dict[str, tuple[Any, K]] = {}

    def read(self, digest: str) -> K | None:
        if (row := self._row(digest)) is None:
            return None
        if (kept := self._kept.get(digest)) and kept[0] == row:
            return kept[1]
        key = self._keys.filter(digest=digest).first()
        if key and self._row(digest) == row:  # Or it changed between the two reads.
            if len(self._kept) >= MOST_KEPT:
                self._kept.clear()
            self._kept[digest] = row, key
        return key

    def _row(self, digest: str) -> Any:
        with connection.cursor() as cursor:
            cursor.execute(self._sql, [digest])
            return cursor.fetchone()

    @cached_property
    def _sql(self) -> str:
        return self._keys.filter(digest="any").query.sql_with_params()[0]
