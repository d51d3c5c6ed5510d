"""Call the Codex or Claude command line that the operator has signed in to.

Memory is untrusted text, so each runs in an empty folder with its tools, hooks and history off,
and sees none of the server's own secrets. The text goes in on standard input, where other users
of the machine cannot list it.
"""

import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from quoth.types.common.validation import to_json

from ..answers import Reply, Request, decoded, dig
from ..tasks import CompilerError
from . import codex_home
from .endpoints import Endpoint

_INHERITED = re.compile(
    r"PATH|HOME|USER|LOGNAME|LANG|TMPDIR|TE?MP|SYSTEMROOT|USERPROFILE|(LOCAL)?APPDATA|XDG_\w+"
    r"|(HTTPS?|NO|ALL)_PROXY|SSL_CERT_\w+|NODE_EXTRA_CA_CERTS|DBUS_SESSION_BUS_ADDRESS",
    re.IGNORECASE,
)
_SIGN_IN = {"codex": [], "claude": ["CLAUDE_CONFIG_DIR", "CLAUDE_CODE_OAUTH_TOKEN"]}
_CLAUDE = [
    *("--print", "--output-format", "json", "--no-session-persistence"),
    *("--tools", "", "--strict-mcp-config", "--setting-sources", ""),
    *("--disable-slash-commands", "--safe-mode"),
]
_CLAUDE_VARIABLES = {
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # Or "@/a/path" in a message would send that file.
    "CLAUDE_CODE_MAX_RETRIES": "2",  # Its own ten outlast the call's time.
}
_CODEX = [
    *("exec", "--json", "--ephemeral", "--ignore-rules"),
    *("--skip-git-repo-check", "--sandbox", "read-only", "--output-schema", "schema.json"),
]
# For "$name" or "[$any](path)" Codex sends the operator's skill, whatever its settings say.
_SKILL_SIGN = re.compile(r"(?<=\[)\$|\$(?!\d+(?![\w-]))")
_CODEX_WORDS = ("agent_message", "reasoning", "todo_list", "error")
_CAUSES = {
    r"rate.?limit|usage limit|limit reached|hit your .*limit|\b429\b": "has reached its limit",
    r"log ?in|logged in|unauthorized|authenticat|\b401\b": "is not signed in",
    r"unknown option|unexpected argument|unrecognized subcommand": (
        "is too old to have its tools turned off"
    ),
    r"model.{0,100}(not exist|not supported)": "does not know that model",
    r"overloaded|disconnected|connect(ion|ing)|can't reach|\b5\d\d\b": "cannot reach its provider",
}


def ask_claude(endpoint: Endpoint, request: Request) -> Reply:
    options = ["--system-prompt", request.instructions, "--json-schema", to_json(request.schema)]
    with TemporaryDirectory(prefix="quoth-") as folder:
        arguments = [*_CLAUDE, *options, *_model(endpoint)]
        ran = _run(endpoint, arguments, request, folder, _CLAUDE_VARIABLES)
    result = decoded(ran.stdout)
    if isinstance(result, list):  # With "verbose" in its settings, it prints every event.
        result = next((event for event in result if dig(event, "type") == "result"), None)
    if ran.returncode or not isinstance(result, dict) or result.get("is_error"):
        raise _explain(endpoint, ran, str(dig(result, "result")))
    kinds = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
    read = [count for kind in kinds if isinstance(count := dig(result, "usage", kind), int)]
    written, structured = dig(result, "usage", "output_tokens"), result.get("structured_output")
    return Reply(
        to_json(structured) if structured else str(result.get("result") or ""),
        endpoint.usage(sum(read) if read else None, written, result.get("total_cost_usd")),
    )


def ask_codex(endpoint: Endpoint, request: Request) -> Reply:
    request = replace(
        request, material=_SKILL_SIGN.sub(r"\\u0024", request.material)
    )  # It is JSON.
    with TemporaryDirectory(prefix="quoth-", ignore_cleanup_errors=True) as folder:
        home, variables = Path(folder), {"CODEX_HOME": folder}
        codex_home.furnish(home, request)
        listed = _run(endpoint, ["debug", "models"], request, folder, variables)
        if listed.returncode:
            raise _explain(endpoint, listed, "")
        if isinstance(models := dig(decoded(listed.stdout), "models"), list):
            codex_home.take_tools_away(home, models)
        ran = _run(endpoint, [*_CODEX, *_model(endpoint)], request, folder, variables)
    events = [decoded(line) for line in ran.stdout.split("\n")]
    items = [item for event in events if (item := dig(event, "item"))]
    # Codex has no one switch for all tools, and a later version may bring new ones.
    if any(dig(item, "type") not in _CODEX_WORDS for item in items):
        raise CompilerError("Codex used a tool, so its answer was thrown away.", "stop")
    last = {str(dig(event, "type")): event for event in events}
    if ran.returncode or "turn.completed" not in last:
        raise _explain(endpoint, ran, str(last.get("turn.failed") or last.get("error")))
    said = [dig(item, "text") for item in items if dig(item, "type") == "agent_message"]
    usage = dig(last, "turn.completed", "usage")
    return Reply(
        str(dig(said, -1) or ""),
        endpoint.usage(dig(usage, "input_tokens"), dig(usage, "output_tokens")),
    )


def _model(endpoint: Endpoint) -> list[str]:
    return ["--model", endpoint.model] if endpoint.model else []


def _run(
    endpoint: Endpoint, options: list[str], request: Request, folder: str, variables: dict[str, str]
) -> subprocess.CompletedProcess[str]:
    program = endpoint.command or endpoint.provider
    command = [shutil.which(program) or program, *options]  # On Windows it may be a .cmd file.
    environment = {
        name: value
        for name, value in os.environ.items()
        if _INHERITED.fullmatch(name) or name in _SIGN_IN[endpoint.provider]
    }
    with TemporaryFile("w+", encoding="utf-8", errors="replace") as errors:
        try:
            process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                cwd=folder,
                env=environment | variables,
                encoding="utf-8",
                errors="replace",
                start_new_session=True,
            )
        except OSError as error:
            message = f"The {endpoint.provider} command cannot be started: {error.strerror}."
            raise CompilerError(message, "wait") from None
        printed = _follow(process, request)
        errors.seek(0)
        return subprocess.CompletedProcess(command, process.returncode, printed, errors.read())


def _follow(process: subprocess.Popen[str], request: Request) -> str:
    """What it prints until it ends. Offline, Codex never does, but it says that it is waiting."""
    assert process.stdin
    assert process.stdout
    lines, late = [], threading.Event()

    def give_up() -> None:
        late.set()
        _end(process)

    (timer := threading.Timer(request.timeout, give_up)).start()
    try:
        with process:
            with suppress(OSError), process.stdin:  # It may end without reading.
                process.stdin.write(request.material)
            for line in process.stdout:
                lines.append(line)
                if "waiting for network" in line and dig(decoded(line), "type") == "error":
                    _end(process)
    finally:
        timer.cancel()
    if late.is_set():
        raise CompilerError(f"No answer came in {request.timeout:g} seconds.", "retry")
    return "".join(lines)


def _end(process: subprocess.Popen[str]) -> None:
    """With its children, as npm's command only starts the program."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/T", "/F", "/PID", str(process.pid)], capture_output=True)
    else:
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)


def _explain(endpoint: Endpoint, ran: subprocess.CompletedProcess[str], said: str) -> CompilerError:
    who = f"The {endpoint.provider} command"
    for pattern, cause in _CAUSES.items():
        if re.search(pattern, f"{said}\n{ran.stderr}", re.IGNORECASE):
            return CompilerError(f"{who} {cause}.", "wait")
    return CompilerError(f"{who} gave no answer, and exited with {ran.returncode}.", "retry")
