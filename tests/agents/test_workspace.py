import subprocess

import pytest

from quoth.workspace import find, normalize
from tests.support import outside


@pytest.fixture
def home(tmp_path, monkeypatch):
    (folder := tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.delenv("QUOTH_WORKSPACE", raising=False)
    return folder


def git(folder, *arguments):
    outside.program("git")
    folder.mkdir(parents=True, exist_ok=True)
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *author, *arguments], cwd=folder, check=True, capture_output=True)


@pytest.mark.parametrize(
    "url",
    [
        "git@example.com:Acme/Shop.git",
        "example.com:/acme/shop",
        "ssh://git@ssh.example.com:443/acme/shop.git",
        "https://example.com/acme/shop.git/",
        "https://ana:se/cr@et@Example.com:8443/acme/shop?token=secret",
    ],
)
def test_clones_of_one_repository_agree_and_hold_no_credentials(url):
    assert normalize(url) == "example.com/acme/shop"


def test_azures_two_addresses_agree():
    ssh, https = "git@ssh.dev.azure.com:v3/a/b/c", "https://a@dev.azure.com/a/b/_git/c"
    assert normalize(ssh) == normalize(https) == "dev.azure.com/a/b/c"


@pytest.mark.parametrize("url", ["../shop", "/srv/shop.git", "file:///srv/shop", r"C:\shop", ""])
def test_a_folder_is_not_a_remote(url):
    assert normalize(url) is None


def test_an_explicit_id_then_the_remote_then_the_path(home, monkeypatch):
    (inner := home / "shop/src").mkdir(parents=True)
    assert find(str(inner)) == (str(inner), "path")
    git(shop := inner.parent, "init")
    git(shop, "commit", "--allow-empty", "-m", "Start")
    git(shop, "worktree", "add", str(tree := home / "tree"))
    assert find(str(inner)) == find(str(tree)) == (str(shop), "path")
    git(shop, "remote", "add", "fork", "git@example.com:ana/shop.git")
    assert find(str(inner)) == ("example.com/ana/shop", "remote")
    git(shop, "remote", "add", "origin", "https://example.com/acme/shop")
    assert find(str(inner)) == find(str(tree)) == ("example.com/acme/shop", "remote")
    monkeypatch.setenv("QUOTH_WORKSPACE", "team")
    assert find(str(inner)) == ("team", "explicit")
    assert find(str(inner), "mine") == ("mine", "explicit")
    assert find(str(inner), "global") == (None, "explicit")


def test_clones_of_a_folder_share_its_workspace(home):
    git(bare := home / "shop.git", "init", "--bare")
    git(home, "clone", "shop.git", "a")
    git(home, "clone", f"file://{bare}", "b")
    git(home, "clone", "a/.git", "c")
    assert {find(str(home / name)) for name in "abc"} == {(str(bare), "remote")}
    git(home / "a", "remote", "set-url", "origin", "git@example.com:acme/shop")
    assert find(str(home / "c"))[0] == "example.com/acme/shop"
    git(home / "a", "remote", "set-url", "origin", "../c")
    assert find(str(home / "a")) == find(str(home / "c"))


def test_home_is_not_a_workspace_even_as_a_checkout(home):
    git(home, "init")
    git(home, "remote", "add", "origin", "git@example.com:ana/dotfiles")
    assert find(str(home)) == find(str(home.parent)) == find("/") == (None, "home")
    assert find(str(home / "notes")) == (str(home / "notes"), "path")


def test_an_odd_path_still_gives_a_valid_id_of_its_own(home):
    ids = {find(str(home / name))[0] for name in ("a\nb", "a\tb", "a\udcffb", "x/" * 200)}
    assert len(ids) == 4
    assert all(name.isprintable() and len(name) <= 256 for name in ids)
