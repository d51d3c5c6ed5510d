"""Each agent as the compiler of Intelligence mode."""

import json

import pytest

from quoth import Memory
from quoth.engine.compiler import calls
from quoth.engine.compiler.answers import Compilation
from tests.support.providers import NAME, fact, variables

from .model import Call
from .programs import DUMMY_KEY

PORTO = Compilation(
    facts=[fact("The user lives in Porto.", "I moved to Porto", "Porto")]
).model_dump()
PRIVATE = "The operator's own words."


@pytest.fixture
def define(monkeypatch, model):
    def as_compiler(agent, url=model.url, **options):
        defined = variables(provider=agent.program, command=agent.as_compiler(url), **options)
        for name, value in (agent.environment | defined | {"QUOTH_COMPILERS": NAME}).items():
            monkeypatch.setenv(name, value)

    return as_compiler


@pytest.fixture
def compile_with(define):
    def run(agent, text=calls.TRIAL, **options):
        define(agent, **options)
        task = calls.trial(NAME, 120)
        task["items"][0]["text"] = text
        return calls.compute(task)

    return run


def test_it_is_shown_the_messages_and_nothing_of_the_operators(
    agent, machine, model, compile_with, texts
):
    agent.set_up()
    skill = f"---\nname: deploy\ndescription: {PRIVATE}\n---\n{PRIVATE}"
    for folder in (".agents", ".claude", ".codex"):
        machine.write(f"{folder}/skills/deploy/SKILL.md", skill)
    for name in (".codex/AGENTS.md", ".claude/CLAUDE.md", "notes.txt"):
        machine.write(name, PRIVATE)
    model.script = [agent.answer(PORTO)]
    named = f"@{machine.home}/notes.txt $deploy [$1]({machine.home}/.agents/skills/deploy/SKILL.md)"
    result = compile_with(agent, f"{calls.TRIAL} It cost $40. See {named} now.")
    assert result["problem"] is None
    assert [record["text"] for record in result["records"]] == ["The user lives in Porto."]
    assert [(call["input_tokens"], call["output_tokens"]) for call in result["calls"]] == [
        (100, 20)
    ]
    assert (f"{calls.TRIAL} It cost $40." in model.shown, PRIVATE in model.shown) == (True, False)
    assert DUMMY_KEY in str(model.headers[-1])
    assert texts() == []
    assert [path for path, held in machine.files().items() if b"walnuts" in held] == []


def test_it_answers_an_ask(agent, model, define, tmp_path):
    define(agent)
    cited = [{"excerpt": 1, "quote": "rent is $900"}]
    model.script = [agent.answer({"answer": "$900", "citations": cited, "search": None})]
    with Memory(tmp_path / "asked.db", embedding_model="none") as memory:
        memory.remember("The rent is $900.")
        memory.configure(mode="intelligence", compiler=NAME)
        found = memory.ask("What is the rent?")
    assert (found.answer, found.tokens, "The rent is $900." in model.shown) == ("$900", 120, True)


def test_claude_has_only_the_tool_that_answers_and_may_be_verbose(
    claude, machine, model, compile_with
):
    machine.write(".claude.json", json.dumps({"verbose": True}))
    model.script = [claude.answer(PORTO)]
    assert len(compile_with(claude)["records"]) == 1
    assert [tool["name"] for tool in model.requests[-1]["tools"]] == ["StructuredOutput"]


@pytest.mark.parametrize("name", ["", "gpt-5.5", "a-model-of-the-future"])
def test_codex_offers_no_tool_and_runs_none(codex, model, compile_with, name):
    model.script = [Call("exec", "text('ran ' + 6 * 7)"), codex.answer(PORTO)]
    assert len(compile_with(codex, model=name)["records"]) == 1
    first, last = model.requests
    assert not any(part.get("tools") for part in (first, *first["input"]))
    assert last["input"][-1]["output"].startswith("unsupported")
    assert first["text"]["format"]["strict"] is True
    assert name in first["model"]


def test_offline_it_says_so_and_the_job_waits(agent, compile_with, down):
    problem = compile_with(agent, url=down)["problem"]
    assert problem["message"] == f"The {agent.program} command cannot reach its provider."
    assert problem["remedy"] == "wait"


@pytest.mark.parametrize(("status", "cause"), [(401, "is not signed in"), (429, "its limit")])
def test_a_refusal_names_its_cause(agent, model, compile_with, status, cause):
    model.script = [status] * 20
    problem = compile_with(agent)["problem"]
    assert (cause in problem["message"], problem["remedy"]) == (True, "wait")
