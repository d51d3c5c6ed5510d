"""The real Claude Code and Codex, on a developer's machine whose model is scripted."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

from dashboard.integrations import PLUGIN

from .model import Call

PROGRAMS = Path(__file__).with_name("node_modules") / ".bin"
ROOT = Path(__file__).parents[3]
DUMMY_KEY = "not-a-real-key"
MCP_WAIT_MS = 60_000  # Both start MCP servers in the background, and a script is too quick.


class Agent:
    """It starts in `folder`, and has only the variables that are given here."""

    def __init__(self, machine, model):
        self.machine, self.model, self.folder = machine, model, machine.home / "shop"
        (self.folder / "src").mkdir(parents=True, exist_ok=True)
        (machine.home / "tmp").mkdir(exist_ok=True)
        self.environment = {name: value for name, value in machine.environment.items() if value} | {
            "PATH": f"{PROGRAMS}:{Path(sys.executable).parent}:{os.environ['PATH']}",
            "TMPDIR": str(machine.home / "tmp"),
            "HTTPS_PROXY": model.url,  # Which refuses whatever else an agent would fetch.
            "NO_PROXY": "127.0.0.1",
        }
        self.sign_in()

    def run(self, *arguments):
        done = subprocess.run(
            [PROGRAMS / self.program, *map(str, arguments)],
            env=self.environment,
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=180,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def set_up(self):
        assert self.machine.run("setup", self.name).returncode == 0
        self.trust_hooks()

    def install_plugin(self):
        """As the Integrations page says to."""
        subprocess.run(PLUGIN[self.name], shell=True, env=self.environment, cwd=ROOT, check=True)
        self.trust_hooks()

    def trust_hooks(self):
        pass

    def as_compiler(self, url):
        """A script that runs the program against a model at `url`."""
        before, after = self.leading_to(url)
        command = shlex.join([*before, str(PROGRAMS / self.program), *after])
        script = self.machine.write("compiler", f'#!/bin/sh\nexec {command} "$@"\n')
        script.chmod(0o700)
        return script


class ClaudeCode(Agent):
    name, program = "claude-code", "claude"
    unsaved = "--no-session-persistence"

    def sign_in(self):
        self.environment |= self.variables(self.model.url) | {
            "CLAUDE_CODE_MCP_STARTUP_WAIT_MS": str(MCP_WAIT_MS),
            "ENABLE_TOOL_SEARCH": "false",
        }

    def variables(self, url):
        quiet = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
        return {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": DUMMY_KEY, **quiet}

    def leading_to(self, url):
        return ["env", *map("=".join, self.variables(url).items())], []

    def say(self, prompt, *options):
        """The chat's id."""
        allowed = "Bash,mcp__quoth,mcp__plugin_quoth_quoth"
        printed = self.run(
            "-p", prompt, "--output-format=json", *options, "--allowedTools", allowed
        )
        return json.loads(printed)["session_id"]

    def resume(self, chat, prompt):
        return self.say(prompt, "--resume", chat)

    def fork(self, chat, prompt):
        return self.say(prompt, "--resume", chat, "--fork-session")

    def tools(self):
        """The names of the MCP tools that the model was last offered."""
        names = (tool["name"] for tool in self.model.requests[-1]["tools"])
        return [name for name in names if name.startswith("mcp__")]

    def call(self, tool, **arguments):
        (name,) = (name for name in self.tools() if name.endswith(f"__{tool}"))
        return Call(name, arguments)

    def answer(self, value):
        return Call("StructuredOutput", value)


class Codex(Agent):
    name = program = "codex"
    unsaved = "--ephemeral"

    def sign_in(self):
        self.machine.write(".codex/auth.json", json.dumps({"OPENAI_API_KEY": DUMMY_KEY}))
        waiting = f"mcp_optional_startup_grace_ms = {MCP_WAIT_MS}"
        config = f'openai_base_url = "{self.model.url}/v1"\n{waiting}\n'
        self.machine.write(".codex/config.toml", config)

    def leading_to(self, url):
        return [], ["-c", f'openai_base_url="{url}/v1"']

    def trust_hooks(self):
        """What a user does in /hooks."""
        hooks = self._ask_app_server("hooks/list")["data"][0]["hooks"]
        trusted = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in hooks}
        edit = {"keyPath": "hooks.state", "value": trusted, "mergeStrategy": "upsert"}
        self._ask_app_server("config/batchWrite", edits=[edit])

    def _ask_app_server(self, method, **given):
        hello = {"clientInfo": {"name": "tests", "version": "1"}}
        with subprocess.Popen(
            [PROGRAMS / self.program, "app-server"],
            env=self.environment,
            cwd=self.folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as server:
            for name, params in (("initialize", hello), (method, given)):
                request = json.dumps({"id": name, "method": name, "params": params})
                print(request, file=server.stdin, flush=True)
                reply = next(r for r in map(json.loads, server.stdout) if r.get("id") == name)
            server.communicate()
        return reply["result"]

    def say(self, prompt, *options):
        """The chat's id."""
        printed = self.run("exec", "--json", "--skip-git-repo-check", *options, prompt)
        return json.loads(printed.partition("\n")[0])["thread_id"]

    def resume(self, chat, prompt):
        return self.say(prompt, "resume", chat)

    def fork(self, chat, prompt):
        return self.say(prompt, "fork", chat)

    def tools(self):
        """The names of its MCP tools, which the model learns by running a script."""
        self.model.script = [Call("exec", "text(ALL_TOOLS.map(tool => tool.name).join(' '))")]
        self.say("List the tools.", self.unsaved)
        names = self.model.requests[-1]["input"][-1]["output"][-1]["text"].split()
        return [name for name in names if name.startswith("mcp__")]

    def call(self, tool, **arguments):
        return Call("exec", f"text(await tools.mcp__quoth__{tool}({json.dumps(arguments)}))")

    def answer(self, value):
        return json.dumps(value)
