"""The replica's layout, and all that is done to it without Litestream.

    installation.json
    control/GENERATION/
    projects/ID/GENERATION/

A generation is a full copy and the changes that follow it. Its name is the time that it began.
"""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlencode, urlsplit
from uuid import UUID, uuid4

from django.conf import settings

from .litestream import ReplicaFault

CONTROL, PROJECTS = "control", "projects"
SECONDS = 10

_LABEL, _PROBE = "installation.json", "probe"


class Label(NamedTuple):
    installation: str
    id: str
    """Another one means that the replica was emptied, or is another."""
    secret_key: str | None


def name_of(project: UUID) -> str:
    return f"{PROJECTS}/{project}"


class Store:
    def __init__(self) -> None:
        self._url = urlsplit(settings.QUOTH_REPLICA_URL)
        self._options = dict(parse_qsl(self._url.query))
        if self._url.scheme == "s3":  # So that Litestream and this cannot look in different places.
            usual = {
                "endpoint": _first_set("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"),
                "region": _first_set("AWS_REGION", "AWS_DEFAULT_REGION") or "us-east-1",
            }
            self._options = {name: value for name, value in usual.items() if value} | self._options
        self._client: Any = None

    def url_of(self, name: str, generation: str) -> str:
        path = f"{self._url.path.rstrip('/')}/{name}/{generation}"
        query = f"?{urlencode(self._options, safe=':/')}" if self._options else ""
        return f"{self._url.scheme}://{self._url.netloc}{path}{query}"

    def label(self) -> Label | None:
        with self._open() as store, suppress(FileNotFoundError):
            return Label(**json.loads(bytes(store.get(_LABEL).bytes())))
        return None

    def put_label(self, label: Label) -> None:
        with self._open() as store:
            store.put(_LABEL, json.dumps(label._asdict()).encode())

    def keeps_what_is_deleted(self) -> bool:
        """As a bucket with versioning does."""
        with self._open() as store:
            version = store.put(name := f"{_PROBE}-{uuid4()}", b"-")["version"]
            store.delete(name)
            if version:
                with suppress(Exception):  # However it refuses.
                    return bool(store.get(name, options={"version": version}).bytes())
        return False

    def folders_in(self, name: str) -> list[str]:
        with self._open() as store:
            found = store.list_with_delimiter(name)["common_prefixes"]
        return sorted(path.rpartition("/")[2] for path in found)

    def latest(self, name: str, among: list[str] | None = None) -> str | None:
        """The newest generation whose first copy is whole."""
        for generation in reversed(among or self.folders_in(name)):
            if any(path.endswith(".ltx") for path in self._files_in(f"{name}/{generation}")):
                return generation
        return None

    def delete(self, name: str) -> None:
        """All that is under it."""
        with self._open() as store:
            if self._url.scheme == "file":  # Its listings leave out folders that are empty.
                with suppress(FileNotFoundError):
                    shutil.rmtree(Path(self._url.path, name))
            while paths := self._files_in(name):
                store.delete(paths)

    def _files_in(self, name: str) -> list[str]:
        with self._open() as store:
            return [found["path"] for found in store.list(name).collect()]

    @contextmanager
    def _open(self) -> Iterator[Any]:
        from obstore.exceptions import BaseError

        try:
            self._client = self._client or self._connect()
            yield self._client
        except (BaseError, OSError, ValueError, TypeError) as error:
            self._client = None
            cause = str(error).partition("\n")[0][:500]
            raise ReplicaFault(f"The replica's store cannot be used: {cause}") from None

    def _connect(self) -> Any:
        from obstore.store import LocalStore, S3Store

        if self._url.scheme == "file":
            return LocalStore(self._url.path, mkdir=True)
        config: dict[str, Any] = {
            "region": self._options["region"],
            "endpoint": self._options.get("endpoint"),
            "access_key_id": _first_set("AWS_ACCESS_KEY_ID", "LITESTREAM_ACCESS_KEY_ID"),
            "secret_access_key": _first_set(
                "AWS_SECRET_ACCESS_KEY", "LITESTREAM_SECRET_ACCESS_KEY"
            ),
        }
        patience = timedelta(seconds=SECONDS)
        return S3Store(
            self._url.netloc,
            prefix=self._url.path.strip("/") or None,
            client_options={"allow_http": True, "timeout": patience},
            retry_config={"max_retries": 2, "retry_timeout": patience},
            **{name: value for name, value in config.items() if value},
        )


def _first_set(*names: str) -> str | None:
    return next(filter(None, map(os.environ.get, names)), None)
