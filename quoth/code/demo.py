"""A tour of the guard in a throwaway repository. Every step runs the real code."""

import os
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from . import reports
from .change import Change
from .checkout import Checkout, rules_from
from .errors import CodeError
from .guard import Report
from .repository import Repository
from .team import SHORT_ID, within

ANCHOR = "auth.py::authenticate"
SIGNED = """def authenticate(request):
    return verify(request.headers["Authorization"])
"""
LOOKED_UP = """def authenticate(request):
    return sessions.get(request.cookies["session"])
"""


def run(folder: Path, memory: Any, say: Callable[[str], None]) -> None:
    """`memory` is a `quoth.Memory`, which stands in for the server."""
    team = within(memory)

    def git(*arguments: str) -> None:
        if subprocess.run(["git", *arguments], cwd=folder, capture_output=True).returncode:
            raise CodeError(f"git {arguments[0]} failed in the temporary repository.")

    def checkout() -> Checkout:
        return Checkout(Repository(folder, "demo"), team)

    def stage(source: str) -> None:
        (folder / "auth.py").write_text(source)
        git("add", "auth.py")

    def check() -> Report:
        report = checkout().guard(Change.staged(Repository(folder, "demo"))).check()
        say(f"$ quoth code check --staged\n{reports.check(report)}")
        return report

    with _apart_from_the_users_git():
        git("init", "--initial-branch=main")
        stage(SIGNED)
        git("commit", "-m", "Authenticate by signed token")
        say("1. Decide. Authentication is stateless, so no change may add redis.")
        text, rules = "Authentication is stateless.", rules_from(["redis"], [], [])
        first = checkout().decide(text, ANCHOR, rules, "Any server can answer any request.")
        say(f'$ quoth code decide "{text}" --anchor {ANCHOR} --forbid redis')
        say(reports.decided(first))

        say("\n2. Block. Someone stages an import of redis.")
        stage(f"import redis\n\n\n{SIGNED}")
        blocked = check()

        say("\n3. Override. A person takes responsibility, and that same change passes.")
        say(f'$ quoth code override {blocked.run_id} --by Ana --reason "For rate limits only"')
        why = {"by": "Ana", "reason": "For rate limits only"}
        say(reports.overridden(team("override", blocked.run_id or "", **why)))
        check()
        git("commit", "-m", "Import redis")

        say("\n4. Supersede. The team changes its mind. The old decision is shown only marked.")
        old = first["decision"]["id"][:SHORT_ID]
        text = "Tokens are signed. Redis may hold rate limits."
        say(f'$ quoth code decide "{text}" --supersedes {old}')
        say(reports.decided(checkout().decide(text, None, supersedes=old)))
        say(f"$ quoth code why authenticate\n{reports.why(checkout().why('authenticate'))}")

        say("\n5. Stale. The function is rewritten, so its decision needs another look.")
        stage(f"import redis\n\n\n{LOOKED_UP}")
        git("commit", "-m", "Look sessions up")
        say(f"$ quoth code review\n{reports.review(checkout().review())}")


@contextmanager
def _apart_from_the_users_git() -> Iterator[None]:
    """Their hooks and signing must not run, and GIT_DIR must not lead to their repository."""
    theirs = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("GIT_")}
    ours = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    for role in ("AUTHOR", "COMMITTER"):
        ours |= {f"GIT_{role}_NAME": "Ana", f"GIT_{role}_EMAIL": "ana@example.com"}
    os.environ.update(ours)
    try:
        yield
    except FileNotFoundError:
        raise CodeError("The demo needs git.") from None
    finally:
        for name in ours:
            del os.environ[name]
        os.environ.update(theirs)
