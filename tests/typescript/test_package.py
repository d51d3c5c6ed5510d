"""The packed TypeScript client in an empty project, against a real server."""

import json
import re
import shutil

import pytest
from pydantic.alias_generators import to_camel

from quoth import __version__
from quoth.client.verbs import FULL_PAGES, Verbs
from quoth.types import errors
from quoth.types.content import without_media
from tests.support.node import PACKAGE, TOOLS

PAGES = [PACKAGE.parents[1] / "docs" / "typescript.md", PACKAGE / "README.md"]
EXAMPLES = {
    f"{page.name}-{number}": code
    for page in PAGES
    for number, code in enumerate(re.findall(r"```ts\n(.*?)```", page.read_text(), re.DOTALL))
}

TYPED = """
import { Client, type MemoryRecord, NotFound } from "quoth-client";

interface SdkMessage { role: "user"; content: string }

export async function use(memory: Client, messages: SdkMessage[]): Promise<MemoryRecord[]> {
  const { id } = await memory.remember("x", { user_id: "ana", occurred_at: new Date() });
  (await memory.recall({ messages, user_id: "ana" })).profile[0].toUpperCase();
  // @ts-expect-error
  await memory.recall("x", { userId: "ana" });
  // @ts-expect-error
  await memory.remember("x", { user_id: null });
  // @ts-expect-error
  await memory.revoke(id, {});
  // @ts-expect-error
  (await memory.recall("x")).hit;
  for await (const record of memory.iterRecords({ order: "oldest" })) return [record];
  throw new NotFound("x");
}
"""
TYPED_AGENT = """
import { wrapLanguageModel } from "ai";
import { quothMemory } from "quoth-client/ai-sdk";

declare const model: Parameters<typeof wrapLanguageModel>[0]["model"];
wrapLanguageModel({ model, middleware: quothMemory({ user_id: "ana" }) });
// @ts-expect-error
quothMemory({ userId: "ana" });
"""


@pytest.fixture(scope="module")
def access(server):
    return {"QUOTH_URL": server.url, "QUOTH_API_KEY": server.create_project("TypeScript")[1]}


def answer(project, expression):
    program = f'import * as quoth from "quoth-client"; console.log(JSON.stringify({expression}))'
    return json.loads(project.evaluate(program))


@pytest.mark.parametrize("file", ["client.test.js", "ai-sdk.test.js"])
def test_its_own_tests_pass(node_project, access, file):
    shutil.copytree(PACKAGE / "test", node_project.folder / "test", dirs_exist_ok=True)
    printed = node_project.run("node", "--test-reporter=tap", f"test/{file}", **access)
    assert re.search(r"(?m)^# pass [1-9]", printed)


def test_it_brings_no_other_package(node_project):
    assert node_project.installed == {"quoth-client"}


def test_it_has_the_servers_version():
    assert json.loads((PACKAGE / "package.json").read_text())["version"] == __version__


def test_it_can_be_required(node_project, access):
    program = """
    const { Client } = require("quoth-client");
    const client = new Client({ url: process.argv[1], apiKey: process.argv[2] });
    require("quoth-client/ai-sdk").quothMemory({ client, user_id: "cy" });
    client.remember("I keep bees.", { user_id: "cy" })
      .then(() => client.recall("bees", { user_id: "cy" }))
      .then((found) => console.log(found.hits[0].text));
    """
    printed = node_project.run("node", "--input-type=commonjs", "-e", program, *access.values())
    assert printed == "I keep bees.\n"


def test_a_type_checker_knows_its_options_and_results(node_project):
    for name, code in {"a.mts": TYPED, "b.cts": TYPED, "c.mts": TYPED_AGENT}.items():
        (node_project.folder / name).write_text(code)
    check = [TOOLS / ".bin" / "tsc", "--noEmit", "--strict", "--module", "nodenext"]
    node_project.run(*check, "a.mts", "b.cts")
    node_project.run(*check, "--skipLibCheck", "c.mts")


def test_it_has_every_verb_of_the_python_client(node_project):
    verbs = {to_camel(name) for name in vars(Verbs) if not name.startswith("_")}
    own = answer(node_project, "Object.getOwnPropertyNames(quoth.Client.prototype)")
    assert set(own) == verbs | {"constructor", "request", "withOptions"}


def test_it_raises_what_the_python_client_does(node_project):
    replies = [(status, kind.code) for kind, status in errors.STATUSES.items()]
    replies += [(status, "newer") for status in (400, 404, 405, 409, 413, 429, 500)]
    raised = f"""await Promise.all({json.dumps(replies)}.map(([status, code]) => {{
        const fetch = async () => Response.json({{ error: {{ code, message: "" }} }}, {{ status }});
        return new quoth.Client({{ apiKey: "k", fetch }}).status().catch((error) => error.name);
    }}))"""
    assert answer(node_project, raised) == [errors.class_of(*one).__name__ for one in replies]


def test_it_sends_what_the_python_client_does(node_project):
    picture = {"type": "image", "source": {"type": "base64", "data": "AAAA"}}
    chat = [
        {"role": "user", "content": [{"type": "input_text", "text": "Look."}, picture]},
        {"role": "assistant", "audio": {"data": "AAAA", "transcript": "A cat."}},
        {"role": "user", "content": [{"type": "tool_result", "content": [picture, "Miso"]}]},
        {"role": "user", "content": [picture | {"type": "document"}]},
        {"type": "function_call", "arguments": "{}"},
        {"type": "function_call_output", "output": [{"type": "input_file", "file_data": "AAAA"}]},
    ]
    echo = """new quoth.Client({ apiKey: "k", fetch: async (url, { body }) =>
        Response.json({ body, results: [url], next: null }) })"""
    calls = f"[await {echo}.syncSession('s', {json.dumps(chat)}), await {echo}.iterFacts().next()]"
    synced, listed = answer(node_project, calls)
    assert json.loads(synced["body"]) == {"messages": without_media(chat)}
    assert listed["value"].endswith(f"?limit={FULL_PAGES['limit']}")


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_recalls_what_it_stored(node_project, server, access, name):
    with server.client(access["QUOTH_API_KEY"]) as api:
        api.post("erasures", json={"user_id": "ana", "reason": "Afresh"}).raise_for_status()
    assert "I moved to Porto last week." in node_project.evaluate(EXAMPLES[name], **access)
