"""`quoth setup`, `uninstall`, `login` and `doctor`, in a temporary home folder."""

import json
import shlex
from pathlib import Path

import pytest

from quoth import __version__
from quoth.agents.configs.agents import configs
from quoth.agents.configs.entries import program
from tests.support import forking

from .machine import Chat, Machine, user

AGENTS = ("claude-code", "codex", "cursor", "vscode")


def succeeded(done):
    assert done.returncode == 0, done.stderr
    return done.stdout


def checks(machine):
    return {
        c["check"]: c["status"]
        for c in json.loads(machine.quoth("doctor", "--json").stdout)["checks"]
    }


def test_setup_is_repeatable_holds_no_key_and_is_undone_exactly(machine):
    settings = machine.write(".claude/settings.json", '{\n    "model": "opus"\n}\n')
    before = machine.files()
    assert "hook claude-code" in succeeded(machine.quoth("setup", "claude-code", "--dry-run"))
    assert machine.files() == before
    for agent in AGENTS:
        succeeded(machine.quoth("setup", agent))
    after = machine.files()
    assert [path for path, content in after.items() if b"qth_" in content] == [machine.credentials]
    assert "already" in succeeded(machine.quoth("setup", "claude-code"))
    succeeded(machine.quoth("uninstall", "--dry-run"))
    assert machine.files() == after
    assert checks(machine) == dict.fromkeys(["credentials", "connection", *AGENTS, "hooks"], "ok")
    succeeded(machine.quoth("uninstall"))
    assert machine.files() == before | {
        settings.with_suffix(".json.quoth-backup"): before[settings]
    }
    assert not (machine.home / ".quoth").exists()


def test_one_file_that_cannot_be_parsed_stops_every_change(machine):
    machine.write(".codex/config.toml", "[oops")
    before = machine.files()
    done = machine.quoth("setup", "codex")
    assert (done.returncode, machine.files()) == (1, before)
    assert "config.toml was left alone" in done.stderr


def test_on_the_servers_machine_setup_makes_one_key_and_the_installed_hook_works(
    tmp_path, server, agents_project, rest
):
    machine = Machine(tmp_path, server.url, QUOTH_DATA_DIR=str(server.data), QUOTH_USER_ID="own")
    succeeded(forking.quoth(server.data, "project", "create", "Another"))
    assert "--project" in machine.quoth("setup", "codex").stderr
    planned = machine.quoth("setup", "codex", "--dry-run", "--project", agents_project["project"])
    assert f"Would make a key for the project {agents_project['project']}" in succeeded(planned)
    assert machine.quoth("setup", "codex", "--dry-run", "--project", "unknown").returncode == 1
    assert machine.files() == {}
    succeeded(machine.quoth("setup", "claude-code", "--project", agents_project["project"]))
    succeeded(machine.quoth("setup", "codex"))
    made = [key for key in rest.get("/keys").json()["results"] if "agents" in key["name"]]
    assert [key["permissions"] for key in made] == [["read", "write", "delete"]]
    assert machine.credentials.stat().st_mode & 0o777 == 0o600

    hooks = json.loads((tmp_path / ".claude/settings.json").read_text())["hooks"]
    chat = Chat(machine)
    chat.append(user("Hello."))
    command = ("/bin/sh", "-c", hooks["Stop"][0]["hooks"][0]["command"])
    machine.run(command=command, stdin=chat.event("Stop").encode(), PATH="")
    assert rest.get("/records", params={"session_id": chat.id}).json()["count"] == 1


def test_elsewhere_login_comes_first_and_saves_only_a_key_that_works(
    tmp_path, server, agents_project
):
    machine = Machine(tmp_path, server.url)
    assert "quoth login" in machine.quoth("setup", "cursor").stderr
    assert "quoth login" in machine.quoth("doctor").stderr
    assert "not known" in machine.quoth("login", server.url, QUOTH_API_KEY="qth_x").stderr
    assert list(tmp_path.iterdir()) == []
    succeeded(machine.run("login", f"{server.url}/", stdin=f"{agents_project['key']}\n".encode()))
    assert json.loads(machine.credentials.read_text())["url"] == server.url
    assert machine.credentials.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("url", "advice"), [("quoth.invalid", "such as https://"), ("http://quoth.invalid", "--allow")]
)
def test_login_checks_the_address_before_it_takes_a_key(machine, url, advice):
    assert advice in machine.quoth("login", url).stderr


def test_doctor_names_what_is_wrong_with_an_install(machine, down):
    machine.environment["QUOTH_URL"] = down
    machine.write(machine.credentials, json.dumps({"url": down, "key": "qth_x"})).chmod(0o644)
    gone = {"mcpServers": {"quoth": {"command": "/gone/quoth", "args": ["mcp"]}}}
    machine.write(".cursor/mcp.json", json.dumps(gone))
    chat = Chat(machine)
    chat.append(user("Hello."))
    chat.fire("Stop")
    failed = dict.fromkeys(["credentials", "connection", "cursor"], "failed")
    assert checks(machine) == failed | {"hooks": "warning"}
    assert "Turns not yet sent: 1." in machine.quoth("doctor").stdout


@pytest.mark.parametrize(("agent", "folder"), [("claude-code", "claude"), ("codex", "codex")])
def test_the_plugin_has_this_version_and_the_hooks_that_setup_writes(agent, folder):
    manifest = Path(__file__).parents[2] / f"plugin/.{folder}-plugin/plugin.json"
    plugin = json.loads(manifest.read_text())
    written = configs()[agent][0].entries.add("{}").replace(shlex.join(program()), "quoth")
    assert plugin["hooks"].get("hooks", plugin["hooks"]) == json.loads(written)["hooks"]
    assert plugin["version"] == __version__  # The agents fetch it again only when this changes.


def test_doctor_reports_the_hooks_of_the_plugin_too(machine, down):
    Chat(machine).ask("Hello.", {"QUOTH_URL": down, "QUOTH_API_KEY": "qth_x"})
    assert checks(machine)["hooks"] == "warning"
