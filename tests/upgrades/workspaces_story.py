"""Wrote the two samples beside it. Run it from a checkout of 0.1.0, with a folder to write to."""

import gzip
import hashlib
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from quoth.engine.memory import Memory

MENU = "# Menu\n\nThe soup is leek.\n"


def tell(memory):
    def said(text, tool, **fields):
        return memory.remember(text, session_id=tool, provenance={"tool": tool}, **fields).id

    def drawn(text, kind, source):
        links = [{"type": "derived_from", "record_id": source}]
        return memory.remember(text, kind=kind, links=links).id

    divorce = said("Draft a letter to my divorce lawyer.", "claude-code")
    said("I'm allergic to penicillin.", "codex")
    summary = drawn("They are in a divorce.", "summary", divorce)
    drawn("Keep divorce letters short.", "lesson", summary)
    said("The shop deploys on Fridays.", "claude-code", workspace="shop")
    said("I prefer tabs.", "my-app")
    memory.remember("Sign every commit.", kind="note")

    listed = [{"path": "menu.md", "content_hash": hashlib.sha256(MENU.encode()).hexdigest()}]
    sync = memory.begin_sync(name="docs", files=listed, stale_after_days=0).id
    memory.sync_files(sync, files=[{"path": "menu.md", "text": MENU}])
    memory.finish_sync(sync)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        with Memory(path := Path(folder, "memory.db"), embedding_model="none") as opened:
            tell(opened)
            Path(sys.argv[1], "workspaces.jsonl").write_bytes(b"".join(opened.export()))
        Path(sys.argv[1], "workspaces.db.gz").write_bytes(gzip.compress(path.read_bytes()))
