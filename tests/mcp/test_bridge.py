"""`quoth mcp`, started as an agent starts it."""

import asyncio
import json
import subprocess

import pytest
from mcp import Client, StdioServerParameters, types

from tests.support import outside
from tests.support.server import QUOTH


class Relay:
    """Stands for the shared server at a port of its own, so that it can be stopped."""

    def __init__(self, server):
        self.target, self.port = int(server.url.rpartition(":")[2]), 0

    async def start(self):
        self.listener = await asyncio.start_server(self.relay, "127.0.0.1", self.port)
        self.port = self.listener.sockets[0].getsockname()[1]

    async def stop(self):
        self.listener.close()

    async def relay(self, reader, writer):
        async def copy(source, sink):
            while data := await source.read(65536):
                sink.write(data)
            sink.close()

        answers, onward = await asyncio.open_connection("127.0.0.1", self.target)
        await asyncio.gather(copy(reader, onward), copy(answers, writer))


@pytest.fixture
def log_in(tmp_path):
    def save(url, key):
        (file := tmp_path / "config/quoth/credentials.json").parent.mkdir(
            parents=True, exist_ok=True
        )
        file.write_text(json.dumps({"url": url, "key": key}))

    return save


@pytest.fixture
def bridge(attach, tmp_path, user):
    def start(url, folder, mode, client=None, **more):
        environment = {
            "HOME": str(tmp_path),
            "XDG_CONFIG_HOME": str(tmp_path / "config"),
            "QUOTH_URL": url,
            "QUOTH_USER_ID": user,
            **more,
        }
        arguments = [*QUOTH[1:], "mcp"]
        command = StdioServerParameters(
            command=QUOTH[0], args=arguments, env=environment, cwd=folder
        )
        return attach(Client(command, mode=mode, **client or {}))

    return start


def test_the_bridge_supplies_the_workspace_and_a_brief(
    agent, bridge, log_in, server, admin_key, tmp_path
):
    outside.program("git")
    shop, workspace = tmp_path / "shop", "example.com/acme/café"
    subprocess.run(["git", "init", "-q", shop], check=True)
    remote = ["git", "remote", "add", "origin", "git@example.com:acme/café.git"]
    subprocess.run(remote, cwd=shop, check=True)
    agent.remember("Rotate the certificates.", kind="todo", workspace=workspace)
    agent.remember("Rotate the banner.", kind="todo", workspace="blog")
    log_in(server.url, admin_key)

    local = bridge(server.url, shop, "legacy")
    assert "certificates" in local.client.instructions
    assert "banner" not in local.client.instructions + local.text("recall", query="rotate")
    assert f"Workspace: {workspace} (from the git remote)" in local.text("status")
    assert local.data("remember", text="Chose SQLite.")["workspace"] == workspace
    assert local.data("remember", text="Use tabs.", workspace="global")["workspace"] is None
    assert "SQLite" in agent.text("recall", query="sqlite", workspace=workspace)
    assert "userId" in local.error("recall", query="a", userId="ana")


def test_the_bridge_outlasts_missing_credentials_and_an_outage(
    agent, bridge, log_in, portal, server, key_with, rest, tmp_path
):
    portal.call((relay := Relay(server)).start)
    portal.call(relay.stop)
    url, key = f"http://127.0.0.1:{relay.port}", key_with("read")

    local = bridge(url, tmp_path, "auto")
    assert local.tools() == agent.tools()
    assert "quoth login" in local.error("status")
    log_in(url, key["key"])
    assert f"Cannot reach Quoth at {url}" in local.error("status")

    portal.call(relay.start)
    assert "global (the home folder is not a workspace)" in local.text("status")
    rest.delete(f"keys/{key['id']}").raise_for_status()
    assert "has been revoked" in local.error("status")
    portal.call(relay.stop)


def test_what_is_stored_from_the_home_folder_is_global_only_on_request(
    agent, bridge, log_in, server, admin_key, tmp_path
):
    log_in(server.url, admin_key)
    home = bridge(server.url, tmp_path, "legacy")
    home.remember("Call the lawyer.", kind="todo")
    home.data("remember_session", session_id="s", messages=[{"role": "user", "text": "I'm vegan."}])
    home.remember("Sign every commit.", workspace="global")
    words = ("lawyer", "vegan", "commit")
    assert [word in home.text("resume") for word in words] == [True, True, True]
    assert [word in agent.text("resume", workspace="shop") for word in words] == [
        False,
        False,
        True,
    ]


def test_with_capture_off_the_bridge_leaves_no_query_or_turn(
    bridge, log_in, server, admin_key, rest, user, tmp_path
):
    log_in(server.url, admin_key)
    local = bridge(server.url, tmp_path, "legacy", QUOTH_CAPTURE="off")
    turns = [{"role": "user", "text": "Is this rash serious?"}]
    assert "Capture is off" in local.error("remember_session", session_id="s", messages=turns)
    runs = [local.data("recall", query="Is this rash serious?")["id"]]
    runs += [bridge(server.url, tmp_path, "legacy").data("recall", query="Any news?")["id"]]
    assert [rest.get(f"runs/{run}").json()["query"] for run in runs] == [None, "Any news?"]


@pytest.fixture
def checkouts(tmp_path, log_in, server, admin_key):
    """The home folder is a repository too, as where dotfiles are kept in git."""
    outside.program("git")
    log_in(server.url, admin_key)
    folders = [tmp_path / "my shop, café", tmp_path / "blog"]
    for folder in (tmp_path, *folders):
        subprocess.run(["git", "init", "-q", folder], check=True)
    return folders


@pytest.mark.filterwarnings("ignore:The roots capability")
@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_started_at_home_the_bridge_follows_the_editors_roots(
    agent, bridge, checkouts, portal, server, tmp_path, mode
):
    shop, blog = checkouts
    (tmp_path / "notes").mkdir()
    opened, heard = [tmp_path, tmp_path / "notes", shop], []

    async def list_roots(context):
        if not opened:
            return types.ErrorData(code=types.INTERNAL_ERROR, message="Busy")
        return types.ListRootsResult(roots=[types.Root(uri=path.as_uri()) for path in opened])

    async def hear(message):
        heard.append(type(message))

    agent.remember("Call the lawyer.", kind="todo", workspace="~")
    client = {"list_roots_callback": list_roots, "message_handler": hear}
    editor = bridge(server.url, tmp_path, mode, client)
    assert "lawyer" not in editor.client.instructions
    assert "Call resume" in editor.client.instructions
    assert "code_check" in editor.tools()
    assert editor.data("remember", text="Chose SQLite.")["workspace"] == str(shop)
    assert not editor.call("code_index").is_error

    opened[:] = [blog]
    assert editor.data("status")["workspace"] == str(blog)
    if mode == "legacy":
        opened.clear()
        assert editor.data("status")["workspace"] == str(blog)
        portal.call(editor.client.send_roots_list_changed)
    opened[:] = [tmp_path]
    assert editor.data("status")["workspace_origin"] == "home"
    assert "needs a git checkout" in editor.error("code_index")
    if mode == "legacy":
        assert "code_check" not in editor.tools()
        assert types.ToolListChangedNotification in heard


@pytest.mark.parametrize("paths", ["{0}", "{2},{1},/nowhere"])
def test_cursors_variable_names_the_workspace(agent, bridge, checkouts, server, tmp_path, paths):
    wanted = str(checkouts["," in paths])
    agent.remember("Rotate the certificates.", kind="todo", workspace=wanted)
    named = paths.format(*checkouts, tmp_path)
    editor = bridge(server.url, tmp_path, "legacy", WORKSPACE_FOLDER_PATHS=named)
    assert "certificates" in editor.client.instructions
    assert "code_check" in editor.tools()
    assert editor.data("status")["workspace"] == wanted


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_work_reaches_the_client_that_it_was_handed_to(
    bridge, log_in, server, admin_key, tmp_path, mode
):
    def start(name):
        info = types.Implementation(name=name, version="1")
        return bridge(server.url, tmp_path, mode, {"client_info": info})

    log_in(server.url, admin_key)
    claude = start("claude-code")
    cause = claude.remember("The orders table has no index.")
    todo = claude.data("hand_over", text="Add the index.", to="codex", evidence=[cause])["id"]
    codex = start("codex-mcp-client")
    assert f"[1] to-do {todo} from claude-code" in codex.client.instructions
    assert "[2] evidence, note" in codex.text("resume")
    codex.remember("Added it.", closes=todo)
    assert "Handed to you" not in codex.text("resume")
