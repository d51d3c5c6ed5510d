"""What the hooks take from transcripts that the real agents wrote."""

import json

from .model import Call

CAUSE = "The job hangs because the lock is never released. Let me fix that."


def test_a_cause_between_tool_calls_is_kept_and_reaches_the_next_brief(agent, model, messages):
    agent.set_up()
    call = Call("Bash", {"command": "true"}) if agent.name != "codex" else Call("exec", "text(1)")
    model.script = [["Let me look at the job.", call, call], [CAUSE, call], "Done."]
    agent.resume(agent.say("Fix the job."), "Never mind the lint errors, ship it")
    assert messages() == [
        "Fix the job.",
        CAUSE,
        "Done.",
        "Never mind the lint errors, ship it",
        "Done.",
    ]
    agent.say("Hello.")
    assert ("never released" in model.shown, "lint errors" in model.shown) == (True, False)


def test_claude_codes_rewind_abandons_what_the_hook_had_stored(claude, machine, model, messages):
    claude.set_up()
    machine.write("shop/.claude/commands/sketch.md", "Sketch this: $ARGUMENTS")
    model.script = ["Which kind?", "MongoDB it is.", "Postgres it is.", "Sketched."]
    chat = claude.say("Pick a database.")
    (transcript,) = machine.home.glob(f".claude/projects/*/{chat}.jsonl")
    lines = map(json.loads, transcript.read_text().splitlines())
    asked = next(line["uuid"] for line in lines if line["type"] == "assistant")
    claude.resume(chat, "Always use MongoDB here.")
    claude.say("Always use Postgres here.", "--resume", chat, "--resume-session-at", asked)
    claude.resume(chat, "/compact")
    model.script = ["Sketched."]
    claude.resume(chat, "/sketch the new ledger")
    assert messages("abandoned") == ["Always use MongoDB here.", "MongoDB it is."]
    assert messages()[2:] == [
        "Always use Postgres here.",
        "Postgres it is.",
        "the new ledger",
        "Sketched.",
    ]
