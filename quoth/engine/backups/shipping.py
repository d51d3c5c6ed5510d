"""Copy a file that is in use byte for byte, and hold up its writers only at the end.

While a snapshot is open, every page that changes in the file is also in its log, and the log is not
reset. So the file, however torn, and then the log, copied under the write lock, are the memory.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

import apsw

from ..base import Methods


class ShippingMethods(Methods):
    @contextmanager
    def pinned(self, piece_bytes: int) -> Iterator[Iterator[bytes]]:
        """Gives the file's bytes. Copy the log within this block too."""
        with self._database.read() as db:
            db.execute("SELECT count(*) FROM sqlite_schema").fetchall()  # The snapshot starts here.
            # Through SQLite, since closing any other handle on the file would drop its locks.
            flags = apsw.SQLITE_OPEN_MAIN_DB | apsw.SQLITE_OPEN_READWRITE
            file = apsw.VFSFile("", db.filename, [flags, 0])
            try:
                size = file.xFileSize()
                places = range(0, size, piece_bytes)
                yield (file.xRead(min(piece_bytes, size - at), at) for at in places)
            finally:
                file.xClose()

    def writers_held(self) -> AbstractContextManager[object]:
        return self._database.write(durable=False)
