"""Call the Codex or Claude command line that the operator has signed in to.

Memory is untrusted text, so each runs in an empty folder with its tools, hooks and history off,
and sees none of the server's own secrets. The text goes in on standard input, where other users
of the machine cannot list it.
"""

import os
import re
import signal
import subprocess
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from quoth.types.common.validation import to_json

from ..answers import Reply, Request, decoded, dig
from ..tasks import CompilerError
from .endpoints import Endpoint

_INHERITED = re.compile(
    r"PATH|HOME|USER|LOGNAME|LANG|TMPDIR|TE?MP|SYSTEMROOT|USERPROFILE|(LOCAL)?APPDATA|XDG_\w+"
    r"|(HTTPS?|NO|ALL)_PROXY|SSL_CERT_\w+|NODE_EXTRA_CA_CERTS|DBUS_SESSION_BUS_ADDRESS",
    re.IGNORECASE,
)
_SIGN_IN = {"codex": ["CODEX_HOME"], "claude": ["CLAUDE_CONFIG_DIR", "CLAUDE_CODE_OAUTH_TOKEN"]}
_CLAUDE = [
    *("--print", "--output-format", "json", "--no-session-persistence"),
    *("--tools", "", "--strict-mcp-config", "--setting-sources", ""),
    *("--disable-slash-commands", "--safe-mode"),
]
_CODEX = [
    *("exec", "--json", "--ephemeral", "--ignore-user-config", "--ignore-rules"),
    *("--skip-git-repo-check", "--sandbox", "read-only"),
    *("-c", 'approval_policy="never"', "-c", 'web_search="disabled"'),
    *("-c", "tools.view_image=false", "-c", "project_doc_max_bytes=0"),
    *(
        part
        for feature in "shell_tool unified_exec apps plugins hooks memories multi_agent".split()
        for part in ("-c", f"features.{feature}=false")
    ),
]
_CODEX_WORDS = ("agent_message", "reasoning", "todo_list", "error")
_CAUSES = {
    r"rate.?limit|usage limit|limit reached|hit your .*limit|\b429\b": "has reached its limit",
    r"log ?in|logged in|unauthorized|authenticat|\b401\b": "is not signed in",
    r"unknown option|unexpected argument": "is too old to have its tools turned off",
    r"overloaded|disconnected|connection|\b5\d\d\b": "cannot reach its provider",
}


def ask_claude(endpoint: Endpoint, request: Request) -> Reply:
    options = ["--system-prompt", request.instructions, "--json-schema", to_json(request.schema)]
    with TemporaryDirectory(prefix="quoth-") as folder:
        ran = _run(endpoint, [*_CLAUDE, *options], request.material, folder, request.timeout)
    result = decoded(ran.stdout)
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
    prompt = f"{request.instructions}\n\n{request.material}"
    with TemporaryDirectory(prefix="quoth-") as folder:
        (schema := Path(folder, "schema.json")).write_text(to_json(request.schema))
        options = [*_CODEX, "--output-schema", str(schema)]
        ran = _run(endpoint, options, prompt, folder, request.timeout)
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


def _run(
    endpoint: Endpoint, options: list[str], text: str, folder: str, timeout: float
) -> subprocess.CompletedProcess[str]:
    model = ["--model", endpoint.model] if endpoint.model else []
    command = [endpoint.command or endpoint.provider, *options, *model]
    environment = {
        name: value
        for name, value in os.environ.items()
        if _INHERITED.fullmatch(name) or name in _SIGN_IN[endpoint.provider]
    }
    try:
        process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=folder,
            env=environment,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        )
    except OSError as error:
        message = f"The {endpoint.provider} command cannot be started: {error.strerror}."
        raise CompilerError(message, "wait") from None
    with process:
        try:
            output = process.communicate(text, timeout)
        except subprocess.TimeoutExpired:
            with suppress(AttributeError, OSError):  # Windows has no process groups.
                os.killpg(process.pid, signal.SIGKILL)
            process.kill()
            raise CompilerError(f"No answer came in {timeout:g} seconds.", "retry") from None
    return subprocess.CompletedProcess(command, process.returncode, *output)


def _explain(endpoint: Endpoint, ran: subprocess.CompletedProcess[str], said: str) -> CompilerError:
    who = f"The {endpoint.provider} command"
    for pattern, cause in _CAUSES.items():
        if re.search(pattern, f"{said}\n{ran.stderr}", re.IGNORECASE):
            return CompilerError(f"{who} {cause}.", "wait")
    return CompilerError(f"{who} gave no answer, and exited with {ran.returncode}.", "retry")
