import os

import pytest

from quoth.sources import folders


def make(root, files):
    for path, content in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(content if isinstance(content, bytes) else content.encode())
    return root


def walked(root, **options):
    return {one.path: getattr(one, "reason", "read") for one in folders.walk(root, **options)}


def test_the_nearest_ignore_rules_decide(tmp_path):
    rules = {
        ".git/info/exclude": "mine.md",
        ".gitignore": "\ufeff*.log\r\n!\r\n/docs/drafts/\r\n",
        "docs/a/.gitignore": "!keep.log\n/only.md",
    }
    names = "mine.md x.log drafts/d.md a/keep.log a/only.md a/b/only.md .obsidian/app.md"
    make(tmp_path, rules | {f"docs/{name}": "Text" for name in names.split()})
    assert list(walked(tmp_path / "docs")) == ["a/keep.log", "a/b/only.md"]
    assert list(walked(tmp_path / "docs/drafts")) == ["d.md"]


def test_what_is_passed_over_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(folders, "FILE_BYTES", 50)
    make(tmp_path, {"outside/secret.md": "Secret"})
    files = {"a.md": b"\x00\x00\x01\x02", "b.md": "x" * 99, "c.md": "# Hello".encode("utf-16-be")}
    root = make(tmp_path / "docs", files | {"d\n.md": "Hi", "e.png": ""})
    (root / "file.md").symlink_to(tmp_path / "outside/secret.md")
    (root / "folder").symlink_to(tmp_path / "outside")
    os.mkfifo(root / "pipe.md")
    assert walked(root, wanted=lambda path: path.endswith(".md")) == {
        "a.md": "binary",
        "b.md": "too_large",
        "c.md": "read",
        "d\n.md": "unreadable",
        "e.png": "unwanted",
        "file.md": "link",
        "folder": "link",
        "pipe.md": "unreadable",
    }


def test_a_folder_that_cannot_be_listed_is_not_taken_for_empty(tmp_path, monkeypatch):
    make(tmp_path, {"locked/a.md": "Hi"})
    scandir = os.scandir

    def refusing(path):  # File modes do not stop root.
        if path.name == "locked":
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", refusing)
        assert walked(tmp_path) == {"locked/": "unreadable"}
        with pytest.raises(PermissionError):
            walked(tmp_path / "locked")
