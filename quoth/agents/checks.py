"""What `quoth doctor` looks at on a machine with coding agents. It changes nothing."""

import os
import shlex
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from .. import credentials
from ..types.jobs import Finding
from . import outbox, state
from .configs.agents import Config, LeftAlone, configs
from .wire import RequestFailure, Server

SECONDS = 10


def is_set_up() -> bool:
    return Path(credentials.path()).exists() or Path(state.path()).exists()


def run() -> Iterator[Finding]:
    installed = [found for agent, files in configs().items() if (found := _agent(agent, files))]
    if installed or Path(credentials.path()).exists() or os.environ.get("QUOTH_API_KEY"):
        yield from _connection()
    yield from installed
    if installed or state.listing("chats"):  # The plugin's hooks are known by what they leave.
        yield _hooks()


def _connection() -> Iterator[Finding]:
    try:
        url, key = credentials.find()
    except credentials.NoCredentials as error:
        yield Finding("credentials", "failed", str(error), "Run `quoth login` or `quoth setup`.")
        return
    file = Path(credentials.path())
    if os.name == "posix" and file.exists() and file.stat().st_mode & 0o077:
        fix = f"chmod 600 {shlex.quote(str(file))}"
        yield Finding("credentials", "failed", "Other users can read the key.", fix)
    else:
        yield Finding("credentials")
    try:
        Server(url, key, "quoth-doctor").ask("status", until=time.monotonic() + SECONDS)
    except RequestFailure as failure:
        refused = failure.status in (401, 403)
        fix = "Run `quoth login` or `quoth setup` again." if refused else "Start `quoth serve`."
        yield Finding("connection", "failed", str(failure), fix)
    else:
        yield Finding("connection")


def _agent(agent: str, files: list[Config]) -> Finding | None:
    """None for an agent that does not use Quoth."""
    if not any(config.mentions_quoth() for config in files):
        return None
    fix = f"Run `quoth setup {agent}`."
    try:
        programs = {config.path: config.programs() for config in files}
    except LeftAlone as error:
        return Finding(agent, "failed", str(error), "Mend that file.")
    if not any(map(any, programs.values())):
        return None
    for path, found in programs.items():
        if gone := [program for program in found if program and not shutil.which(program)]:
            return Finding(agent, "failed", f"{path} runs {gone[0]}, which is not there.", fix)
        if None in found:
            return Finding(agent, "warning", f"{path} lacks some of Quoth's entries.", fix)
    return Finding(agent)


def _hooks() -> Finding:
    faults = []
    if fault := state.last_fault():
        faults.append(f"The last hook failed: {fault}")
    if waiting := outbox.count():
        faults.append(f"Turns not yet sent: {waiting:,}.")
    if faults:
        fix = f"Later hooks try again. Turns wait in {state.path('outbox')} for {outbox.DAYS} days."
        return Finding("hooks", "warning", " ".join(faults), fix)
    return Finding("hooks")
