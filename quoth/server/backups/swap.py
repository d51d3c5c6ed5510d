"""Put a restored folder's contents in place, in a way that survives a crash at any point.

A restore builds `restore.partial` inside the data folder, which may be a mount that cannot itself
be renamed. Renaming that to `restore.ready` commits it. Before then nothing has been touched, and
from then on `settle` finishes the move however often it is interrupted.
"""

import os
import shutil
import tempfile
from pathlib import Path

from quoth.engine.db.flush import flush

PARTIAL, READY = "restore.partial", "restore.ready"
PROJECTS, SECRET = "projects", "secret_key"
FOR_POSTGRES = "control.restored"  # A restored control plane that is yet to be loaded.

_LOGS = ("-wal", "-shm", "-journal")


def is_under_way(folder: Path) -> bool:
    return any((folder / name).exists() for name in (PARTIAL, READY, FOR_POSTGRES))


def commit(folder: Path) -> None:
    for path in [*(folder / PARTIAL).rglob("*"), folder / PARTIAL]:
        flush(path)
    (folder / PARTIAL).rename(folder / READY)
    flush(folder)


def settle(folder: Path) -> None:
    """Finish a committed restore, and clear away any other. Call it holding `migrate.lock`."""
    if (folder / PARTIAL).exists():
        shutil.rmtree(folder / PARTIAL)
    if not (ready := folder / READY).exists():
        return
    replaced = Path(tempfile.mkdtemp(prefix=".replaced-", dir=ready))
    for new in sorted(ready.glob("[!.]*")):
        for name in (*(new.name + log for log in _LOGS), new.name):
            if os.path.lexists(folder / name):
                (folder / name).replace(replaced / name)
        new.rename(folder / new.name)
    flush(folder)
    shutil.rmtree(ready)
