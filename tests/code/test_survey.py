import time

import pytest

from quoth.code import index, instructions, reports
from quoth.code.errors import CodeError
from quoth.engine.text.tokens import count_tokens
from tests.code.conftest import AUTH, SAVE


def refresh(repo):
    time.sleep(0.03)  # A file that changed this instant is read again the next time.
    with index.opened(repo.checkout().repository) as opened:
        done = opened.refresh()
    return done.files, done.parsed, done.removed


def callers(repo, subject):
    return [(one.path, one.name, one.certain) for one in repo.checkout().why(subject).callers]


def test_the_index_is_incremental_skips_what_git_ignores_and_runs_nothing(repo):
    repo.write(".gitignore", "build/\n")
    repo.write("build/made.py", "def f(): 0")
    repo.write("setup.py", "open('ran', 'w')")
    assert refresh(repo) == (2, 2, 0)
    assert refresh(repo) == (2, 0, 0)
    assert not (repo.root / "ran").exists()
    repo.stage({"setup.py": None, "src/auth.py": AUTH.replace("3", "4")})
    assert refresh(repo) == (1, 1, 1)
    next((repo.root / ".git/quoth").iterdir()).write_text("damaged" * 100)
    assert refresh(repo) == (1, 1, 0)


def test_python_callers_are_found_through_imports(repo):
    repo.stage(
        {
            "src/pkg/__init__.py": "from .core import sign as seal",
            "src/pkg/core.py": "def sign(): 0\ndef own(): sign()",
            "src/pkg/sub/a.py": "from .. import core\ndef a(): core.sign()",
            "b.py": "import pkg\nclass B:\n def b(self): pkg.seal()",
            "c.py": "from pkg.core import *\nsign()",
            "other.py": "def sign(): 0\ndef d(x): sign(); x.save()",
            "e.py": "from auth import Session\ndef e(s): s.save()\ndef f(s): Session.save(s)",
        }
    )
    assert callers(repo, "src/pkg/core.py::sign") == [
        ("b.py", "B.b", True),
        ("c.py", "", True),
        ("src/pkg/core.py", "own", True),
        ("src/pkg/sub/a.py", "a", True),
    ]
    assert callers(repo, "Session.save") == [("e.py", "f", True), ("e.py", "e", False)]


def test_script_callers_are_found_through_imports(repo):
    repo.stage(
        {
            "src/ui/button.tsx": "export default function Button() {}\nexport const size = () => 1",
            "src/ui/index.ts": "export * from './button.js'",
            "src/a.tsx": "import Big from './ui/button'\nconst A = () => <Big />",
            "src/b.ts": "import { size as s } from '@/ui'\nfunction b() { s() }",
            "src/c.js": "const ui = require('./ui')\nconst { size } = require('pad')\n"
            "function c() { ui.size() }\nfunction d() { size() }",
        }
    )
    assert callers(repo, "Button") == [("src/a.tsx", "A", True)]
    assert callers(repo, "size") == [("src/b.ts", "b", True), ("src/c.js", "c", True)]


def test_why_marks_a_superseded_decision_and_context_leaves_it_out(repo):
    old = repo.decide("Sessions are cookies.")
    new = repo.decide("Sessions are tokens.", None, supersedes=old[:8], forbid=["pickle"])
    for subject in (SAVE, "Session", "src/auth.py"):
        assert f"{old[:8]} [superseded by {new[:8]}]" in reports.why(repo.checkout().why(subject))
    for file in ("src/auth.py", "not/yet.py", None):
        context = repo.checkout().context(file)
        assert 'tokens. (forbids "pickle")' in context
        assert "cookies" not in context
    assert repo.check({"a.py": "redis\n"}).verdict == "clear"


def test_context_and_brief_keep_their_budgets_and_the_guard_needs_none(repo, memory):
    first = memory.decision(repo.decide())
    anchor = {"path": "src/auth.py", "symbol": "Session.save", "hash": first.anchor.hash}
    for n in range(40):
        text = ["Keep it SHORT. ", "セッションを保存しない。", "a_b(1, 2); "][n % 3] * (n % 7 + 1)
        rules = [{"kind": "forbid", "phrase": f"word{n}"}]
        memory.decide(text=text, anchor=anchor, workspace=first.workspace, rules=rules)
    for file, budget in (("src/auth.py", 400), (None, 800)):
        context = repo.checkout().context(file)
        assert budget / 2 < count_tokens(context) <= budget
        assert "more did not fit" in context
        assert first.id[:8] not in context
    assert repo.check({"a.py": "redis\n"}).verdict == "blocked"


def test_review_finds_rules_that_oppose_each_other_or_their_own_code(repo):
    asks = repo.decide("Retry.", forbid=[], require=["@retry"])
    repo.decide("No retries in views.", forbid=["retry"], paths=["views/"])
    assert not repo.checkout().review().conflicts
    bars = repo.decide("No retries.", forbid=["retry"])
    assert [one.decisions for one in repo.checkout().review().conflicts] == [[asks, bars], [bars]]


@pytest.mark.parametrize("theirs", [None, b"# Ours\n\nBe kind.\n", b"\xef\xbb\xbf# A\r\nNo end"])
def test_the_agents_block_leaves_the_rest_of_the_file_alone(tmp_path, theirs):
    file = tmp_path / "AGENTS.md"
    if theirs:
        file.write_bytes(theirs)
    assert instructions.write(file)
    assert file.read_bytes().startswith(theirs or b"<!--")
    assert b"code_context" in file.read_bytes()
    assert not instructions.write(file)
    assert instructions.write(file, remove=True)
    assert (file.read_bytes() if file.exists() else None) == theirs


def test_an_old_block_is_replaced_in_place_and_a_broken_one_is_refused(tmp_path):
    file = tmp_path / "AGENTS.md"
    file.write_text(f"Above\n{instructions.START}\nOld\n{instructions.END}\nBelow\n")
    instructions.write(file)
    assert file.read_text() == f"Above\n{instructions.BLOCK}Below\n"
    file.write_text(f"{instructions.START}\nTheirs\n")
    with pytest.raises(CodeError, match="one pair"):
        instructions.write(file)
