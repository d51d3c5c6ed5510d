import io

import pytest

from quoth import workspace
from quoth.code.errors import WrongUsage
from quoth.engine.memory import Memory
from tests.code.conftest import AUTH, Clone

SWAPPED = AUTH.replace("@retry(3)", "@cached")


@pytest.mark.parametrize(
    ("files", "freshness"),
    [
        ({"src/auth.py": AUTH.replace("    @retry", "    # Why\n    @retry")}, "fresh"),
        ({"src/auth.py": SWAPPED}, "stale"),
        ({"src/auth.py": None}, "orphaned"),
        ({"src/auth.py": None, "lib/a.py": SWAPPED}, "orphaned"),
    ],
)
def test_freshness_follows_the_code(repo, files, freshness):
    repo.decide()
    repo.commit(files)
    assert repo.freshness() == (freshness, freshness)


def test_a_moved_symbol_is_followed_and_can_then_go_stale(repo, memory):
    decision = repo.decide()
    repo.commit({"src/auth.py": None, "lib/a b.py": AUTH})
    assert repo.freshness() == ("fresh", "fresh")
    assert memory.decision(decision).anchor.path == "lib/a b.py"
    repo.commit({"lib/a b.py": SWAPPED})
    assert repo.freshness() == ("stale", "stale")
    repo.git("checkout", "HEAD~2")
    assert repo.freshness() == ("fresh", "stale")


def test_a_twin_that_was_always_there_is_not_followed(repo):
    repo.commit({"twin.py": AUTH})
    repo.decide()
    repo.commit({"src/auth.py": None})
    assert repo.freshness() == ("orphaned", "orphaned")


def test_a_feature_branch_changes_nothing_for_others_even_when_confirmed(repo):
    decision = repo.decide()
    repo.git("checkout", "-b", "feature")
    repo.commit({"src/auth.py": SWAPPED})
    assert repo.freshness() == ("stale", "fresh")
    repo.checkout().confirm(decision[:8])
    assert repo.freshness() == ("fresh", "fresh")
    repo.git("checkout", "main")
    assert repo.check({"a.py": "redis\n"}).verdict == "blocked"
    repo.git("merge", "feature")
    assert repo.freshness() == ("fresh", "fresh")
    repo.commit({"src/auth.py": AUTH})
    assert repo.freshness() == ("stale", "stale")


def test_a_decision_on_unmerged_code_is_not_called_orphaned(repo):
    repo.git("checkout", "-b", "feature")
    repo.commit({"new.py": "def f(): 0\n"})
    repo.decide(anchor="new.py::f")
    assert repo.freshness() == ("fresh", "unchecked")


def test_clones_share_decisions_and_only_what_the_remote_has_counts(
    repo, memory, tmp_path, monkeypatch
):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2026-01-01T09:00:00Z")  # Time tells no order.
    repo.commit()
    repo.decide()
    repo.git("clone", ".", "../other")
    other = Clone(tmp_path / "other", memory)
    assert other.check({"a.py": "redis\n"}).verdict == "blocked"
    assert "Stateless." in memory.resume(workspace=workspace.find(str(other.root))[0]).context
    other.commit({"src/auth.py": SWAPPED})
    assert other.freshness() == ("stale", "fresh")
    repo.commit({"src/auth.py": None})
    assert repo.freshness() == ("orphaned", "orphaned")
    assert other.freshness() == ("stale", "orphaned")  # It has not fetched.


def test_decisions_outlast_a_new_remote_and_stay_out_of_other_repositories(repo, memory, tmp_path):
    repo.decide()
    repo.git("remote", "add", "origin", "git@example.com:acme/shop.git")
    assert repo.check({"a.py": "redis\n"}).verdict == "blocked"
    other = Clone(tmp_path / "other", memory)
    other.write("src/auth.py", AUTH)
    other.git("init")
    assert other.check({"a.py": "redis\n"}).verdict == "clear"


def test_an_export_keeps_hashes_and_freshness_is_checked_again(repo, memory, tmp_path):
    old = repo.decide("Old.")
    sent = memory.decision(repo.decide(rationale="Scale", supersedes=old, paths=["src/", "*.ts"]))
    with Memory(tmp_path / "new.db", embedding_model="none") as new:
        new.load_export(io.BytesIO(b"".join(memory.export())))
        came = new.decision(sent.id)
        assert (came.anchor, came.rules, came.rationale) == (sent.anchor, sent.rules, "Scale")
        assert (sent.freshness, came.freshness) == ("fresh", "unchecked")
        assert new.decision(old).superseded_by == sent.id
        repo.commit({"src/auth.py": SWAPPED})
        assert Clone(repo.root, new).freshness() == ("stale", "stale")


@pytest.mark.parametrize(
    ("anchor", "cause"),
    [
        ("src/auth.py", "PATH::NAME"),
        ("src/auth.py::Session.sav", "Did you mean Session.save"),
        ("src/none.py::f", "no file"),
        ("../outside.py::f", "outside the repository"),
        ("link.py::f", "outside the repository"),
        ("notes.txt::f", "not a Go, Java, JavaScript, Python"),
    ],
)
def test_a_bad_anchor_names_its_fault(unborn, tmp_path, anchor, cause):
    (tmp_path / "outside.py").write_text("def f(): 0")
    (unborn.root / "link.py").symlink_to(tmp_path / "outside.py")
    with pytest.raises(WrongUsage, match=cause):
        unborn.decide(anchor=anchor)


@pytest.mark.parametrize("anchor", ["auth.py::save", "src/auth.py::Session.save"])
def test_from_a_subfolder_a_path_starts_there_or_at_the_root(unborn, anchor):
    made = unborn.checkout("src").decide("Stateless.", anchor)["decision"]["anchor"]
    assert (made["path"], made["symbol"]) == ("src/auth.py", "Session.save")
