"""What `quoth sync` keeps from one run to the next: a source's workspace and its patterns."""

import io

import pytest

from quoth.engine.memory import Memory
from quoth.types.errors import InvalidInput
from tests.client.test_folders import make
from tests.engine.sources.test_sources import sync as sync_embedded

FILES = {"menu.md": "The soup is leek.", "salaries.md": "Ana earns plenty.", "tea.csv": "tea,3"}


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """The `docs` of a repository with this name."""
    monkeypatch.delenv("QUOTH_WORKSPACE", raising=False)

    def made(name):
        git = {".git/HEAD": "", ".git/config": f'[remote "origin"]\nurl = git@example.com:{name}'}
        return make(make(tmp_path / name, git) / "docs", FILES)

    return made


@pytest.fixture
def docs(checkout):
    return checkout("shop")


@pytest.fixture
def sync(quoth, docs, user):
    return lambda *more, at=docs, **how: quoth("sync", str(at), "--user-id", user, *more, **how)


@pytest.fixture
def finds(quoth, user):
    def found(query, repository="shop"):
        asked = ("--user-id", user, "--workspace", f"example.com/{repository}", "--json")
        return bool(quoth("recall", query, *asked)["hits"])

    return found


@pytest.mark.parametrize("part", ["", "menu.md"])
def test_a_source_in_a_repository_belongs_to_it(sync, finds, docs, part):
    assert "Workspace: example.com/shop" in sync(at=docs / part)
    assert (finds("soup"), finds("soup", "blog")) == (True, False)


def test_a_folder_in_no_repository_is_global_wherever_it_is_synced_from(
    sync, finds, docs, tmp_path, monkeypatch
):
    monkeypatch.chdir(docs)
    sync(at=make(tmp_path / "vault", FILES))
    assert finds("soup", "blog")


@pytest.mark.parametrize(("named", "seen_in_shop"), [("global", True), ("example.com/blog", False)])
def test_a_named_workspace_is_kept(sync, finds, named, seen_in_shop):
    sync("--workspace", named)
    sync()
    assert (finds("soup", "blog"), finds("soup")) == (True, seen_in_shop)


def test_only_force_widens_or_moves_a_source(sync, finds):
    sync()
    assert "--workspace: differs" in sync("--workspace", "global", status=1)
    assert not finds("soup", "blog")
    sync("--workspace", "global", "--force")
    assert finds("soup", "blog")


def test_another_repositorys_docs_do_not_join_the_source(sync, finds, checkout):
    sync()
    other = make(checkout("blog"), {"plan.md": "We relaunch in May."})
    assert "belongs to example.com/shop. Give it another --name" in sync(at=other, status=1)
    sync("--name", "blog-docs", at=other)
    assert (finds("relaunch"), finds("relaunch", "blog")) == (False, True)


def test_a_source_follows_its_checkout_to_a_new_remote(sync, finds, docs):
    sync()
    make(docs.parent, {".git/config": '[remote "origin"]\nurl = git@example.com:store'})
    sync()
    assert (finds("soup"), finds("soup", "store")) == (False, True)


def test_patterns_are_kept_until_they_are_changed_or_cleared(sync, finds, server, key):
    def held():
        return [finds(word) for word in ("soup", "earns", "tea")]

    with server.client(key) as rest:
        writer = rest.post("keys", json={"name": "CI", "permissions": ["write"]}).json()["key"]
    sync("--exclude", "salaries.md", "--include", "*.csv")
    assert "Excludes: salaries.md" in sync(key=writer)
    assert held() == [True, False, True]
    sync("--include", "")
    assert held() == [True, False, False]
    assert "No longer excluded: salaries.md" in sync("--exclude", "menu.md")
    assert held() == [False, True, False]
    sync("--exclude", "")
    assert held() == [True, True, False]
    assert "no pattern" in sync("--exclude", "!", status=2)


def test_the_server_holds_any_client_to_the_patterns_even_after_an_export(tmp_path):
    with (
        Memory(tmp_path / "one.db", embedding_model="none") as one,
        Memory(tmp_path / "two.db", embedding_model="none") as two,
    ):
        sync_embedded(one, FILES, exclude=["salaries.md"], workspace="global")
        two.load_export(io.BytesIO(b"".join(one.export())))
        for memory in (one, two):
            sync_embedded(memory, FILES, checkout="shop")
            assert not memory.recall("earns").hits
            assert memory.recall("soup", workspace="blog").hits
        with pytest.raises(InvalidInput, match=r"exclude\[0\]: must be a pattern"):
            sync_embedded(one, FILES, exclude=["!"])


def test_what_is_trimmed_from_a_repositorys_file_belongs_to_it(quoth, finds, docs, user):
    notes = "# Notes\n\n" + "".join(f"- Oven {n} runs hot.\n" for n in range(20))
    file = make(docs, {"MEMORY.md": notes}) / "MEMORY.md"
    quoth("trim", str(file), "--budget=10", "--unit=lines", "--apply", "--user-id", user)
    assert (finds("oven"), finds("oven", "blog")) == (True, False)
