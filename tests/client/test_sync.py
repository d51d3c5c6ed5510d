import hashlib
import shutil
import subprocess
import sys

import pytest

from tests.client.test_folders import make

MENU = "# Café\n\nThe crème brûlée costs €4.\n"


@pytest.fixture
def docs(tmp_path):
    files = {"menu.md": MENU, "src/oven.py": "def preheat():\n    pass\n", "logo.png": b"\0"}
    return make(tmp_path / "docs", files | {".gitignore": "private.md", "private.md": "Wages."})


@pytest.fixture
def sync(quoth, docs, user):
    return lambda *more, at=docs, **how: quoth("sync", str(at), "--user-id", user, *more, **how)


@pytest.fixture
def recall(quoth, user):
    return lambda query: quoth("recall", query, "--user-id", user, "--json")


def test_a_folder_is_kept_in_step_and_removed(quoth, sync, recall, docs, user):
    assert sync() == (
        "Synced docs: ok, with 2 sections in 2 files.\nFiles: 2 sent.\nSections: 2 added.\n"
        "Passed over 1 file of other kinds (1 .png).\n"
    )
    assert recall("preheat")["hits"][0]["kind"] == "code"
    assert not recall("wages")["hits"]
    (docs / "src/oven.py").unlink()
    assert sync("--json")["files"] == {"sent": 0, "unchanged": 1, "retired": 1}
    assert not recall("preheat")["hits"]
    assert quoth("sources", "list", "--user-id", user).split()[:4] == ["docs", "ok", "1", "file,"]
    quoth("sources", "remove", "docs", "--user-id", user, status=2)
    quoth("sources", "remove", "docs", "--user-id", user, "--yes")
    assert recall("creme")["reason"] == "no_records"


def test_files_as_people_save_them_give_the_same_text(sync, recall, docs):
    saved = {
        f"{name}.md": MENU.replace("\n", "\r\n").encode(name)
        for name in ("utf-8-sig", "utf-16", "utf-16-be", "cp1252")
    }
    make(docs, saved)
    sync()
    hits = {hit["document"]["path"]: hit for hit in recall("creme")["hits"]}
    for path, content in saved.items():
        at = hits[path]["document"]
        assert (hits[path]["text"], at["end_line"]) == (MENU.strip(), 3)
        assert at["content_hash"] == hashlib.sha256(content).hexdigest()


def test_a_file_that_cannot_be_read_is_named_and_its_old_text_kept(sync, recall, docs):
    sync()
    make(docs, {"menu.md": "Меню на сегодня".encode("cp1251"), "dump.txt": b"\0\0\1\2"})
    for _ in range(2):
        said = sync(status=3)
        assert "Synced docs: partial" in said
        assert "Not read: dump.txt: It is not text." in said
        assert "Not read: menu.md: Its encoding looks like CP1251." in said
    assert recall("creme")["hits"]


def test_a_missing_or_unmounted_folder_retires_nothing(quoth, sync, recall, docs, user):
    sync()
    docs.rename(docs.with_name("away"))
    assert "marked unavailable" in sync(status=1)
    docs.mkdir()
    assert "It is empty, and not the folder that was synced" in sync(status=1)
    make(docs, {"other.md": "Another project."})
    assert "another --name" in sync(status=1)
    assert recall("creme")["coverage"]["degraded"] == ["docs"]
    assert "The source docs is unavailable." in quoth("recall", "volcano", "--user-id", user)
    quoth("sources", "list", "--user-id", user, status=3)
    shutil.rmtree(docs)
    docs.with_name("away").rename(docs)
    assert sync("--json")["source"]["health"] == "ok"


def test_one_file_is_a_source_too(sync, recall, docs):
    sync(at=docs / "menu.md")
    assert "[1] menu.md:1-3: # Café" in recall("creme")["context"]


def test_patterns_add_and_take_away_files(sync, recall, docs):
    make(docs, {"prices.csv": "tea,3"})
    assert sync("--include=*.csv", "--exclude=src/", "--json")["source"]["files"] == 2
    assert recall("tea")["hits"]


def test_these_commands_load_neither_django_nor_the_engine():
    code = (
        "import sys, quoth.cli.app, quoth.sources.sync; print({'django', 'apsw'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_private_block_that_is_never_closed_is_reported(sync, recall, docs):
    make(docs, {"menu.md": f"{MENU}\n<private>\nThe safe is behind the oven.\n"})
    said = sync(status=3)
    assert "Synced docs: partial" in said
    assert "Stored in part: menu.md" in said
    assert (bool(recall("creme")["hits"]), "safe" in recall("safe")["context"]) == (True, False)
