import os
import subprocess

import pytest

from quoth.code import reports
from quoth.code.change import Change
from quoth.code.errors import CodeError
from quoth.types.errors import Conflict
from tests.code.conftest import AUTH

BAD = "import redis\n" + AUTH
REWRITTEN = AUTH.replace("hmac.new", "redis.set")


def blocked_at(report):
    return [(one.path, one.line) for one in report.findings if one.level == "block"]


def test_a_forbidden_import_among_500_harmless_lines_is_blocked(repo):
    repo.decide()
    filler = "".join(f"x{n} = {n}\n" for n in range(500))
    report = repo.check({"src/auth.py": AUTH + filler + "import redis\n"})
    assert (report.verdict, blocked_at(report)) == ("blocked", [("src/auth.py", 508)])


def test_a_rule_matches_whole_words_on_new_lines_only(repo):
    repo.commit({"old.py": "import redis\n", "kept.py": "a = 1\nimport redis\nb = 2\n"})
    repo.commit({"moved.py": "import redis\nc = 3\n"})
    repo.decide()
    harmless = {
        "old.py": "# Redistribute, hiredis\n",
        "kept.py": "if a:\r\n    import  redis\r\nb = 2\r\n",
        "moved.py": None,
        "src/moved.py": "import redis\nd = 4\ne = 5\nf = 6\n",
        "logo.png": b"\0redis",
    }
    report = repo.check(harmless)
    assert (report.verdict, report.skipped) == ("clear", ["logo.png"])
    assert len(blocked_at(repo.check({"new.md": "REDIS.\n使用redis缓存\n++ redis\n"}))) == 3


def test_the_change_that_rewrites_the_anchor_is_judged_on_the_code_before_it(repo):
    repo.decide()
    repo.commit()
    report = repo.check({"src/auth.py": REWRITTEN})
    assert [(one.level, one.kind) for one in report.findings] == [
        ("block", "forbidden"),
        ("advise", "changed"),
    ]


@pytest.mark.parametrize(("now", "freshness"), [(REWRITTEN, "stale"), (None, "orphaned")])
def test_only_a_fresh_decision_blocks(repo, now, freshness):
    repo.decide()
    repo.commit({"src/auth.py": now})
    report = repo.check({"cache.py": "import redis\n"})
    assert (report.verdict, report.findings[0].standing.freshness) == ("advised", freshness)


def test_a_decision_on_code_that_is_not_committed_yet_blocks(unborn):
    unborn.decide()
    assert unborn.check({"src/auth.py": REWRITTEN}).verdict == "blocked"
    unborn.commit({"src/auth.py": AUTH})
    assert unborn.check({"src/auth.py": BAD}).verdict == "blocked"


def test_a_symbol_that_moved_still_blocks_and_moving_it_is_no_finding(repo):
    repo.decide()
    assert repo.check({"src/auth.py": "", "lib/session.py": AUTH}).verdict == "clear"
    repo.git("checkout", "-b", "feature")
    repo.commit()
    [finding] = repo.check({"cache.py": "import redis\n"}).findings
    assert (finding.level, finding.standing.path) == ("block", "lib/session.py")


def test_odd_names_and_the_users_git_settings_hide_nothing(repo):
    repo.decide()
    for setting in ("diff.noprefix", "diff.relative", "diff.suppressBlankEmpty", "color.ui"):
        repo.git("config", setting, "always" if setting == "color.ui" else "true")
    repo.git("config", "diff.external", "false")
    names = ["a b/c d.py", 'é "q".py', "tab\tand\nline", "-x", "b/x b/x", os.fsdecode(b"\xff.py")]
    repo.stage(dict.fromkeys(names, b"\x0c\r\xfe\nimport redis"))
    report = repo.guard(folder="src").check()
    assert sorted(blocked_at(report)) == sorted((name, 2) for name in names)
    for write in (reports.check, reports.check_as_markdown, reports.jsonable):
        assert "xff.py" in str(write(report)).encode().decode()


def test_paths_limit_a_rule_and_a_file_that_moves_under_one_is_read_whole(repo):
    repo.commit({"tools/cache.py": "import redis\n"})
    repo.decide(paths=["src/", "!*_test.py"])
    assert repo.check({"b.py": "redis\n", "src/a_test.py": "redis\n"}).verdict == "clear"
    repo.git("mv", "tools/cache.py", "src/cache.py")
    assert blocked_at(repo.check()) == [("src/cache.py", 1)]


def test_a_required_phrase_may_be_edited_or_moved_but_not_lost(repo):
    repo.decide(forbid=[], require=["@retry"])
    assert not blocked_at(repo.check({"src/auth.py": AUTH.replace("(3)", "(5)"), "b.py": "b\n"}))
    assert not blocked_at(repo.check({"src/auth.py": "import hmac\n", "b.py": AUTH}))
    lost = repo.check({"src/auth.py": AUTH.replace("@retry", "@cached"), "b.py": None})
    assert blocked_at(lost) == [("src/auth.py", 5)]


def test_a_new_file_under_a_required_phrases_glob_must_have_it(repo):
    repo.decide(forbid=[], require=["@login"], paths=["views/*.py"])
    files = {"views/a.py": "@login\ndef a(): 0\n", "views/b.py": "b = 0\n", "views/__init__.py": ""}
    assert blocked_at(repo.check(files)) == [("views/b.py", None)]


def test_a_diff_is_the_same_change_however_it_was_saved(repo, tmp_path):
    repo.decide()
    repo.commit()
    staged = repo.check({"src/auth.py": REWRITTEN})
    patch = repo.git("diff", "--cached")
    repo.write("src/auth.py.orig", AUTH)
    gnu = subprocess.run(
        ["diff", "-u", "auth.py.orig", "auth.py"], cwd=repo.root / "src", capture_output=True
    )
    (repo.root / "src/auth.py.orig").unlink()
    saved = [
        patch,
        gnu.stdout,
        patch.replace(b"\n", b"\r\n"),
        patch.decode().encode("utf-16"),
        patch[patch.index(b"--- a") :].rstrip(),
        repo.git("diff", "--cached", "--color=always", "-U0"),
        repo.git("diff", "--cached", "--no-prefix"),
        repo.git("-c", "diff.mnemonicPrefix=true", "diff", "--cached"),
    ]
    repo.commit()  # The checkout is past the change now, as it is in CI.
    for diff in [*saved, repo.git("format-patch", "-1", "--stdout")]:
        report = repo.guard(diff, folder="src").check()
        assert (blocked_at(report), report.change) == ([("src/auth.py", 7)], staged.change), diff
    checkout = repo.checkout()
    assert checkout.guard(Change.since(checkout.repository, "HEAD~1")).check().verdict == "blocked"
    repo.git("reset", "--hard", "HEAD~1")
    assert repo.guard(patch).check().verdict == "blocked"


def test_a_copied_file_is_checked_whole_or_its_diff_is_refused(repo):
    repo.commit({"tools/cache.py": BAD})
    repo.decide(paths=["src/"])
    repo.git("config", "diff.renames", "copies")
    staged = repo.check({"src/cache.py": BAD, "tools/cache.py": BAD + "x = 1\n"})
    assert blocked_at(staged) == [("src/cache.py", 1)]
    with pytest.raises(CodeError, match="--find-renames"):
        repo.guard(repo.git("diff", "--cached"))
    advised = repo.git("diff", "--cached", "--find-renames")
    assert blocked_at(repo.guard(advised).check()) == blocked_at(staged)


def test_lines_past_a_hunks_count_are_checked(repo):
    repo.decide()
    diff = b"--- /dev/null\n+++ b/a.py\n@@ -0,0 +1 @@\n+a = 1\n+import redis\n"
    assert blocked_at(repo.guard(diff).check()) == [("a.py", 2)]


@pytest.mark.parametrize(
    ("diff", "cause"),
    [
        (b"--- a/../x\n+++ b/../x\n@@ -0,0 +1 @@\n+a\n", "outside the repository"),
        (b"--- ../x\n+++ ../x\n@@ -0,0 +1 @@\n+a\n", "outside the repository"),
        (b"--- /dev/null\n+++ /elsewhere/x\n@@ -0,0 +1 @@\n+a\n", "outside the repository"),
        (b"diff --git a/x b/y\nrename from x\nrename to ../y\n", "outside the repository"),
        (b"--- a/x\n+++ b/x\n@@ -1,2 +1,9 @@\n a\n+b\n", "cut short"),
        (b"diff --cc x\n--- a/x\n+++ b/x\n@@@ -1 -1 +1 @@@\n++redis\n", "one parent"),
        (b"@@ -1 +1 @@\n-a\n+redis\n", "no file"),
        (b"1c1\n< a\n---\n> redis\n", "not a unified diff"),
    ],
)
def test_a_diff_that_cannot_be_checked_is_refused(unborn, diff, cause):
    with pytest.raises(CodeError, match=cause):
        unborn.guard(diff)


def test_an_override_is_audited_and_passes_that_change_alone(repo, memory):
    repo.decide()
    run = repo.check({"src/auth.py": BAD}).run_id
    assert repo.check().verdict == "blocked"
    memory.override(run, by="Ana", reason="For rate limits")
    report = repo.check()
    assert (report.verdict, report.override["by"]) == ("overridden", "Ana")
    assert [one.id for one in memory.guard_runs(verdict="overridden").results] == [run]
    assert memory.audit(action="guard.overridden").results[0].reason == "Ana: For rate limits"
    with pytest.raises(Conflict):
        memory.override(report.run_id, by="Bram", reason="Again")
    assert repo.check({"src/auth.py": BAD + "x = 1\n"}).verdict == "blocked"
    repo.decide("Nothing is imported.", forbid=["import"])
    assert repo.check({"src/auth.py": BAD}).verdict == "blocked"


def test_a_report_keeps_stored_text_in_its_place(repo):
    repo.decide("A | b\n# <img src=x> \x1b[2J@all")
    report = repo.check({"a.py": "redis \x1b[2J\n"})
    assert "\x1b" not in reports.check(report)
    assert "A \\| b \\# \\<img src=x\\>" in reports.check_as_markdown(report)


@pytest.mark.parametrize("attribute", ["-diff", "binary"])
def test_only_its_content_makes_a_file_binary(repo, attribute):
    repo.decide()
    start = repo.checkout().repository.head
    files = {
        ".gitattributes": f"* {attribute}\n",
        "a.py": "import redis\n",
        "b.png": b"\0\nredis\n",
    }
    staged = repo.check(files)
    repo.commit()
    checkout = repo.checkout()
    for report in (staged, checkout.guard(Change.since(checkout.repository, start)).check()):
        assert ([one.path for one in report.findings], report.skipped) == (["a.py"], ["b.png"])


def test_a_check_of_nothing_says_so(repo):
    repo.decide()
    repo.write("a.py", "import redis\n")
    assert "not staged" in reports.check(repo.guard().check())
    assert "not staged" not in reports.check(repo.check())


@pytest.mark.parametrize(
    ("typed", "symbol"),
    [("A.prototype.go", "A.go"), ("module.exports.run", "run"), ("A.go()", "A.go")],
)
def test_an_anchor_may_be_named_as_the_code_writes_it(repo, typed, symbol):
    repo.write("a.js", "A.prototype.go = () => 1\nmodule.exports.run = () => 2\n")
    assert repo.checkout().find(repo.decide(anchor=f"a.js::{typed}")).anchor.symbol == symbol


EDITED = {"src/auth.py": AUTH.replace("hmac.new", "hmac.digest")}


def on_the_page(memory):
    return memory.decisions().results[0].freshness


def test_the_commit_that_changes_an_anchor_makes_it_stale_and_says_how_to_confirm(repo, memory):
    short = repo.decide()[:8]
    assert f"quoth code confirm {short}" in reports.check(repo.check(EDITED))
    repo.commit()
    assert on_the_page(memory) == "stale"
    repo.checkout().confirm(short)
    assert on_the_page(memory) == "fresh"


def test_a_change_that_does_not_reach_the_default_branch_leaves_it_fresh(repo, memory):
    decision = repo.decide()
    assert repo.check({"src/auth.py": BAD}).verdict == "blocked"
    assert on_the_page(memory) == "fresh"
    repo.check(EDITED)
    repo.git("reset", "--hard")  # The commit is given up.
    assert repo.freshness() == ("fresh", "fresh")

    repo.git("switch", "-c", "feature")
    assert repo.check(EDITED).verdict == "advised"
    assert on_the_page(memory) == "fresh"
    repo.checkout().confirm(decision)
    assert repo.check().verdict == "clear"
