"""What 0.1.0 stored as global without being asked to, from its file and from its export."""

import io
from datetime import UTC, datetime
from pathlib import Path

import pytest

from quoth.engine.memory import Memory
from tests.engine.sources.test_sources import listing
from tests.formats.test_formats import unpacked

from .workspaces_story import MENU

HERE = Path(__file__).parent
LONG_AGO = "2020-01-01T00:00:00Z"


@pytest.fixture(params=["file", "export"])
def old(request, tmp_path):
    if request.param == "file":
        unpacked(HERE / "workspaces.db.gz", tmp_path / "memory.db")
    with Memory(tmp_path / "memory.db", embedding_model="none") as memory:
        if request.param == "export":
            memory.load_export(io.BytesIO((HERE / "workspaces.jsonl").read_bytes()))
        yield memory


def test_home_chats_and_what_was_drawn_from_them_leave_other_workspaces(old):
    def seen(workspace):
        asked = ("divorce", "allergic penicillin", "tabs", "commit", "deploys")
        found = [old.recall(query, workspace=workspace).context for query in asked]
        text = old.resume(workspace=workspace).context + "".join(found)
        return {w for w in ("divorce", "penicillin", "tabs", "commit", "Fridays") if w in text}

    assert seen("shop") == {"tabs", "commit", "Fridays"}
    assert seen("~") == {"divorce", "penicillin", "tabs", "commit"}
    kinds = ("message", "fact", "summary", "lesson")
    assert [old.records(workspace="~", kind=kind).count for kind in kinds] == [2, 1, 1, 1]
    counts = {one.name: one.records for one in old.entities(type="workspace").results}
    assert counts == {"~": 2, "shop": 1}
    assert {finding.status for finding in old.check(full=True)} == {"ok"}


def test_a_source_joins_its_checkout_unless_it_is_told_to_stay_global(old):
    files = listing({"menu.md": MENU})
    (before,) = old.recall("soup", workspace="blog").hits
    old.begin_sync(name="docs", files=files, checkout="shop")
    assert not old.recall("soup", workspace="blog").hits
    assert old.recall("soup", workspace="shop").hits[0].record_id == before.record_id
    old.begin_sync(name="docs", files=files, checkout="shop", workspace="global", force=True)
    old.begin_sync(name="docs", files=files, checkout="shop")
    assert old.recall("soup", workspace="blog").hits


def test_files_that_a_source_was_last_synced_without_stay_out(old):
    passed_over = ["pay [2026]*.md", "hr/ana.md", "hr/old/bo.md"]
    files = [
        one
        | {"modified_at": datetime(2200, 1, 1, tzinfo=UTC) if "new" in one["path"] else LONG_AGO}
        for one in listing(dict.fromkeys(["menu.md", "new.md", "hr/new.md", *passed_over], MENU))
    ]
    for _ in range(2):
        assert set(old.begin_sync(name="docs", files=files).needed) - {"menu.md"} == {"new.md"}
    assert old.sources().results[0].exclude == ["/hr/", r"/pay \[2026\]\*.md"]
    assert set(old.begin_sync(name="docs", files=files, exclude=[]).needed) > set(passed_over)
