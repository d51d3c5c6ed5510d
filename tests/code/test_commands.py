"""The real commands, against a real server."""

import asyncio
import json
import os

import pytest
from mcp import Client, StdioServerParameters

from tests.code.conftest import AUTH, SAVE
from tests.support.server import QUOTH


@pytest.fixture(scope="module")
def keys(server):
    slug, admin = server.create_project("Code")
    with server.client(admin) as api:
        made = [{"name": "Test", "permissions": p} for p in (["read", "write"], ["read"])]
        return slug, *(api.post("keys", json=one).json()["key"] for one in made)


def test_decide_check_and_override_give_their_exit_codes(unborn, server, keys):
    def quoth(*arguments, key=keys[1]):
        folder = unborn.root / "src"
        return server.run("code", *arguments, cwd=folder, QUOTH_URL=server.url, QUOTH_API_KEY=key)

    assert quoth("decide", "Stateless.", "--anchor", SAVE, "--forbid", "redis").returncode == 0
    unborn.stage({"src/auth.py": f"import redis\n{AUTH}"})
    blocked = quoth("check", "--staged", "--format", "json")
    assert blocked.returncode == 3, blocked.stderr
    run = json.loads(blocked.stdout)["run_id"]
    assert quoth("override", run, "--by", "Ana", "--reason", "A spike").returncode == 0
    unborn.write("change.diff", unborn.git("diff", "--cached"))
    passed = quoth("check", "--diff", "../change.diff", "--format", "markdown", key=keys[2])
    assert (passed.returncode, "Overridden by Ana" in passed.stdout) == (0, True)
    assert quoth("check").returncode == 2
    assert quoth("override", run, "--by", "Ana", "--reason", " ").returncode == 2
    refused = quoth("check", "--staged", key="qth_unknown")
    assert (refused.returncode, "not known" in refused.stderr) == (1, True)


def test_an_agent_has_the_same_operations_as_tools(repo, server, keys):
    environment = {**os.environ, "QUOTH_URL": server.url, "QUOTH_API_KEY": keys[1]}
    command = StdioServerParameters(
        command=QUOTH[0], args=[*QUOTH[1:], "mcp"], env=environment, cwd=repo.root
    )

    async def work():
        async with Client(command) as agent:

            async def call(name, **given):
                result = await agent.call_tool(f"code_{name}", given)
                return f"{'error: ' * result.is_error}{result.content[0].text}"

            listed = {tool.name: tool for tool in (await agent.list_tools()).tools}
            assert listed["code_decide"].input_schema["properties"]["forbid"]["items"]
            made = await call("decide", text="Stateless.", anchor=SAVE, forbid='["redis"]')
            assert 'forbids "redis"' in made
            assert "Stateless." in await call("context", file="src/auth.py")
            repo.stage({"a.py": "import redis\n"})
            assert "Blocked." in await call("check")
            assert "Retired" in await call("retire", id=made.split()[1], reason="Done")
            assert "[retired]" in await call("why", subject="save")
            assert "0 fresh" in await call("review")
            assert (await call("why", subject="nothing")).startswith("error: No file or symbol")
            assert (await call("why", symbol="save")).startswith("error: invalid")

    asyncio.run(work())


def test_the_demo_runs_with_no_server(server, tmp_path):
    done = server.run("code", "demo", cwd=tmp_path, QUOTH_URL="", QUOTH_API_KEY="")
    for sign in ("Blocked.", "Let through.", "[superseded by", "[stale]"):
        assert sign in done.stdout, done.stderr
