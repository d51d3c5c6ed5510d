"""Wrote the sample beside it. Run it from a checkout of 0.1.0, with a folder to write to."""

import gzip
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from quoth import Memory

SAID = {
    "ירושלים": "אני גר בירושלים",
    "Où est le cheval ?": "Nous avons vendu les deux chevaux.",
    "Kim jest moja siostra?": "Mieszkam z siostrą.",
    "Habe ich eine Allergie?": "Ich habe eine Erdnussallergie.",
    "What happened on 2026-05-10?": "The fair is on 2026-05-09/10.",
}

if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        path = Path(folder, "memory.db")
        with Memory(path, embedding_model="none") as memory:
            for number, text in enumerate(SAID.values()):
                memory.remember(
                    text, user_id="ana", session_id=str(number), occurred_at="2026-01-01T00:00:00Z"
                )
            memory.remember("Zweiter Stock.", kind="document", metadata={"title": "Die Häuser"})
        Path(sys.argv[1], "languages.db.gz").write_bytes(gzip.compress(path.read_bytes()))
