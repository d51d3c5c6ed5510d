"""The settings that make a server one node among several, and give it a replica."""

import re
import shutil
from contextlib import suppress
from pathlib import Path
from urllib.parse import parse_qsl, quote, urlsplit

from quoth import environment as env
from quoth.environment import BadSetting

from .database import REPLICATED

ID_FILE = "node_id"

_NEEDED = ("QUOTH_NODE_URL", "QUOTH_NODE_TOKEN", "QUOTH_DATABASE_URL", "QUOTH_SECRET_KEY")


def name() -> str:
    given = env.text("QUOTH_NODE")
    if given and not re.fullmatch(r"[A-Za-z0-9][\w-]{0,49}", given, re.ASCII):
        raise BadSetting(f"QUOTH_NODE is {given!r}. Use up to 50 letters, digits, - and _.")
    for needed in _NEEDED:
        env.required(needed, by="QUOTH_NODE")
    env.required("QUOTH_NODE", by="QUOTH_NODE_URL")
    return given


def identity(data_folder: Path) -> str | None:
    return env.stored_secret(data_folder / ID_FILE) if name() else None


def url() -> str:
    if not (given := env.text("QUOTH_NODE_URL").rstrip("/")):
        return ""
    with suppress(ValueError):
        parts = urlsplit(given)
        is_origin = given == f"{parts.scheme}://{parts.netloc}" and "@" not in given
        if is_origin and parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return given
    raise BadSetting("QUOTH_NODE_URL must be an address like http://10.0.0.5:8787, with no path.")


def replica_url(data_folder: Path) -> str:
    """A bad value is not repeated, as it may hold a password."""
    if not (given := env.text("QUOTH_REPLICA_URL")):
        return ""
    parts = None
    with suppress(ValueError):
        parts = urlsplit(given)
    if parts and quote(parts.path, "/+=@") != parts.path:  # Litestream would encode them twice.
        raise BadSetting("The path in QUOTH_REPLICA_URL may have letters, digits and / . _ - only.")
    if parts and parts.scheme == "file" and not (parts.netloc or parts.query) and parts.path[1:]:
        if Path(parts.path).resolve().is_relative_to(data_folder.resolve()):
            raise BadSetting("QUOTH_REPLICA_URL is inside the data folder. Name another disk.")
        return given
    if parts and parts.scheme == "s3" and re.fullmatch(r"[\w.-]+", parts.netloc):
        endpoint = dict(parse_qsl(parts.query)).get("endpoint", "https://")
        if endpoint.startswith(("http://", "https://")):
            return given
    raise BadSetting(
        "QUOTH_REPLICA_URL must be like file:///mnt/replica, s3://BUCKET/PATH or "
        "s3://BUCKET/PATH?endpoint=https://HOST. Keys go in AWS_ACCESS_KEY_ID and "
        "AWS_SECRET_ACCESS_KEY."
    )


def abandon_replica(data_folder: Path) -> bool:
    """For a server that had one and is started without. Call it before the settings are read."""
    if env.text("QUOTH_REPLICA_URL") or not (data_folder / REPLICATED).exists():
        return False
    for folder in [*data_folder.glob(".*-litestream"), *data_folder.glob("*/.*-litestream")]:
        shutil.rmtree(folder)
    (data_folder / REPLICATED).unlink()
    return True
