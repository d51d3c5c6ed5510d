"""Each way to connect to a project, with snippets for this server."""

import json
import shlex
from dataclasses import dataclass
from urllib.parse import urlsplit

from django.http import HttpRequest
from django.template.loader import render_to_string
from django.utils.safestring import mark_safe

from accounts.mail import origin
from quoth.environment import is_loopback

from .snippets import FIRST_QUESTION, FIRST_RECORD, USER, Call

HOOKED = {"claude-code": "Claude Code", "codex": "Codex"}
AGENTS = HOOKED | {"cursor": "Cursor", "vscode": "VS Code"}
PLUGIN = {
    "claude-code": "claude plugin marketplace add ./ && claude plugin install quoth@quoth",
    "codex": "codex plugin marketplace add ./ && codex plugin add quoth@quoth",
}
SHELL = "Terminal"
QUOTH = "pip install ."
CLIENT = "pip install ./clients/python"


@dataclass(frozen=True, slots=True)
class Snippet:
    id: str
    tab: str
    caption: str
    code: str


@dataclass(frozen=True, slots=True)
class Integration:
    id: str
    name: str
    about: str
    snippets: list[Snippet]
    install: str = ""
    """What to run first, in a clone of Quoth."""
    steps: tuple[str, ...] = ()
    """What to do by hand, in order."""
    install_packed: str = ""
    """What to run in one's own project, if `install` only packs it."""


def for_server(request: HttpRequest) -> dict[str, list[Integration]]:
    """By the heading that they stand under."""
    url = origin(request)
    return {
        "Agent frameworks": _for_frameworks(url),
        "Clients": _clients(request),
        "Assistants and coding agents": _for_assistants(url),
        "Events and traces": [_webhooks(url), _traces()],
    }


def _for_frameworks(url: str) -> list[Integration]:
    return [
        _framework("openai-agents", "OpenAI Agents SDK", "Run hooks that recall", url),
        _framework(
            "pydantic-ai",
            "Pydantic AI",
            "A capability that recalls",
            url,
            '"pydantic-ai-slim[openai]"',
        ),
        _framework("langchain", "LangChain", "A middleware that recalls", url, "langchain-openai"),
        Integration(
            "langgraph",
            "LangGraph",
            "A store for graphs, with search by meaning. Erasing a user erases their items too.",
            [_program("langgraph", "", "Python", url)],
            _client_with("langgraph"),
        ),
        _typescript(
            "vercel-ai",
            "Vercel AI SDK",
            "A middleware that recalls before the model is called, and stores what is said. "
            "If Quoth is down, the agent still answers.",
            url,
        ),
        _hermes(url),
    ]


def _clients(request: HttpRequest) -> list[Integration]:
    url = origin(request)
    return [
        Integration(
            "python",
            "Python",
            "A typed client with the verbs of the embedded library. A retry cannot write twice.",
            [
                _program("python", "Client", "Python", url),
                _program("python-async", "AsyncClient", "Python", url),
            ],
            CLIENT,
        ),
        _typescript(
            "typescript",
            "TypeScript",
            "The same client for TypeScript and JavaScript, with no dependencies.",
            url,
        ),
        Integration(
            "rest",
            "REST",
            "JSON over HTTP, from any language. The API reference lets you try every route.",
            [_rest(request)],
        ),
        Integration(
            "cli", "Command line", "For scripts, and a quick look.", [_commands(url)], QUOTH
        ),
        Integration(
            "mem0",
            "Mem0 clients",
            "Mem0's own clients work with only the host and the key changed.",
            [
                _program(
                    "mem0-python", "Python", "Python, after pip install mem0ai", f"{url}/mem0"
                ),
                _program(
                    "mem0-npm", "npm", "An ES module, after npm install mem0ai", f"{url}/mem0"
                ),
            ],
        ),
    ]


def _for_assistants(url: str) -> list[Integration]:
    return [
        _connectors(url),
        Integration(
            "mcp",
            "MCP",
            "Tools that let an agent remember, recall and resume its work. "
            "Setup keeps the key out of the agent's configuration.",
            [*(_setup(agent, url) for agent in AGENTS), _mcp_over_http(url)],
            QUOTH,
        ),
        Integration(
            "hooks",
            "Coding-agent hooks",
            "Relevant memory arrives with each prompt, and chats are stored as they go. "
            "Use setup, whose last command shows what a prompt would be given, or the plugin, "
            "which needs quoth on your PATH. Each brings the MCP tools too.",
            [make(agent, url) for make in (_hook, _plugin) for agent in HOOKED],
            QUOTH,
        ),
    ]


def _program(id: str, tab: str, caption: str, url: str) -> Snippet:
    literal = mark_safe(json.dumps(url))  # The page escapes the whole snippet.
    code = render_to_string(f"dashboard/integrations/{id}.txt", {"url": literal})
    return Snippet(id, tab, caption, str.strip(code))


def _client_with(extra: str) -> str:
    return f'pip install "./clients/python[{extra}]"'


def _framework(id: str, name: str, recalls: str, url: str, provider: str = "") -> Integration:
    return Integration(
        id,
        name,
        f"{recalls} before the model is called. What is said is stored, "
        "and if Quoth is down, the agent still answers.",
        [_program(id, "", "Python, with OPENAI_API_KEY set", url)],
        f"{_client_with(id)} {provider}".strip(),
    )


def _hermes(url: str) -> Integration:
    code = (
        f"export QUOTH_URL={shlex.quote(url)} QUOTH_USER_ID={USER}\n"
        "python -m quoth.frameworks.hermes && hermes memory setup quoth"
    )
    return Integration(
        "hermes",
        "Hermes Agent",
        "A memory provider that writes nothing from scheduled or subagent runs. "
        "To keep the variables for good, put them in Hermes's .env file.",
        [Snippet("hermes", "", "Terminal, in Hermes's Python environment", code)],
        CLIENT,
    )


def _typescript(id: str, name: str, about: str, url: str) -> Integration:
    return Integration(
        id,
        name,
        about,
        [_program(id, "", "TypeScript", url)],
        "cd clients/typescript && npm install && npm pack",
        install_packed="npm install /path/to/quoth/clients/typescript/quoth-client-*.tgz",
    )


def _rest(request: HttpRequest) -> Snippet:
    write = Call.to(request, "records", {"records": [FIRST_RECORD]})
    chat = [{"role": "user", "content": "Where did I move?"}]
    recall = Call.to(request, "recall", {"user_id": USER, "messages": chat})
    return Snippet("rest", "", SHELL, f"{write.curl()}\n\n{recall.curl()}")


def _commands(url: str) -> Snippet:
    lines = (
        f"export QUOTH_URL={shlex.quote(url)}",
        f"quoth remember {shlex.quote(FIRST_RECORD['text'])} --user-id {USER}",
        f"quoth recall {shlex.quote(FIRST_QUESTION['query'])} --user-id {USER}",
    )
    return Snippet("cli", "", SHELL, "\n".join(lines))


def _setup(agent: str, url: str) -> Snippet:
    """One line, or the prompt for a key would swallow the second as it is pasted."""
    code = f"quoth login {shlex.quote(url)} && quoth setup {agent}"
    return Snippet(f"mcp-{agent}", AGENTS[agent], SHELL, code)


def _mcp_over_http(url: str) -> Snippet:
    server = {"type": "http", "url": f"{url}/mcp", "headers": {"Authorization": "Bearer YOUR_KEY"}}
    code = json.dumps({"mcpServers": {"quoth": server}}, indent=2)
    return Snippet("mcp-http", "Other", "Any client of Streamable HTTP", code)


def _connectors(url: str) -> Integration:
    publish = (
        "Put this server at a public HTTPS address, and set QUOTH_PUBLIC_URL to it. "
        "ChatGPT and Claude.ai cannot reach the address below."
    )
    is_public = url.startswith("https://") and not is_loopback(urlsplit(url).hostname or "")
    return Integration(
        "connectors",
        "ChatGPT and Claude.ai",
        "Apps connect through OAuth, with no key. This is tested with the official MCP client, "
        "but has not been run with ChatGPT or Claude.ai themselves.",
        [Snippet("connector", "", "Connector address", f"{url}/mcp")],
        steps=(
            *(() if is_public else (publish,)),
            "In the settings of the app, add a custom connector with this address.",
            "Sign in to Quoth when it asks, and choose a project, an end user and permissions.",
        ),
    )


def _traces() -> Integration:
    code = "OTEL_EXPORTER_OTLP_ENDPOINT=http://localhost:4318 quoth serve"
    return Integration(
        "traces",
        "OpenTelemetry",
        "A span for each request and each stage of a recall, with no memory text.",
        [Snippet("traces", "", "On the server", code)],
        steps=(
            "Restart the server with the address of your collector, which takes OTLP over HTTP.",
            "Make a recall, and look for the service quoth.",
        ),
    )


def _hook(agent: str, url: str) -> Snippet:
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "trial", "prompt": "Why SQLite?"}
    trial = f"echo {shlex.quote(json.dumps(event))} \\\n  | quoth hook {agent}"
    return Snippet(f"hooks-{agent}", HOOKED[agent], SHELL, f"{_setup(agent, url).code} &&\n{trial}")


def _plugin(agent: str, url: str) -> Snippet:
    code = f"quoth login {shlex.quote(url)} &&\n{PLUGIN[agent]}"
    return Snippet(f"plugin-{agent}", f"{HOOKED[agent]} plugin", "Terminal, in the clone", code)


def _webhooks(url: str) -> Integration:
    call = Call(f"{url}/api/v1/webhooks", {"url": "$RECEIVER_URL", "events": ["record.added"]})
    expanded = call.curl().replace("$RECEIVER_URL", "'\"$RECEIVER_URL\"'")  # Out of the quotes.
    return Integration(
        "webhooks",
        "Webhooks",
        "A signed event for each change. This takes an admin key, and your own RECEIVER_URL.",
        [Snippet("webhooks", "", SHELL, expanded)],
    )
