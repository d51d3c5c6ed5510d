import json
import sys
import threading

import pytest

from quoth.engine.compiler import calls, prompts
from quoth.engine.compiler.providers import endpoints
from tests.support.providers import KEY, NAME, Http, completion, error, fact, facts

PORTO = facts(fact("The user lives in Porto.", "I moved to Porto", "Porto"))


def compute(timeout=30):
    return calls.compute(calls.trial(NAME, timeout))


@pytest.mark.parametrize("shape", prompts.SHAPES.values())
def test_each_schema_meets_the_rules_of_strict_output(shape):
    schema = shape.model_json_schema()
    for part in [schema, *schema["$defs"].values()]:
        assert part["additionalProperties"] is False
        assert part["required"] == list(part["properties"])
    assert '"default"' not in json.dumps(schema)


def test_a_compatible_server_is_asked_for_the_schema_and_priced_by_the_operator(provider):
    provider.define(input_price=2, output_price=10)
    assert compute()["calls"] == [{"input_tokens": 100, "output_tokens": 20, "cost_usd": 0.0004}]
    assert provider.bodies[0]["response_format"]["json_schema"]["strict"] is True
    assert provider.headers[0]["Authorization"] == f"Bearer {KEY}"


def test_openai_is_told_not_to_store_and_gets_no_option_that_reasoning_models_refuse(provider):
    provider.define(provider="openai")
    assert compute()["calls"][0]["cost_usd"] is None
    (body,) = provider.bodies
    assert body["store"] is False
    assert not {"temperature", "max_tokens"} & body.keys()


def test_openrouter_is_pinned_keeps_nothing_and_says_what_it_cost(provider):
    provider.define(provider="openrouter", only="azure, deepinfra/turbo")
    provider.will_answer(completion(PORTO, cost=0.25))
    assert compute()["calls"][0]["cost_usd"] == 0.25
    routing = provider.bodies[0]["provider"]
    assert routing["only"] == ["azure", "deepinfra/turbo"]
    assert (routing["zdr"], routing["allow_fallbacks"]) == (True, False)
    assert routing["data_collection"] == "deny"


@pytest.mark.parametrize(
    ("model", "names"),
    [
        ("openai/gpt-5", ["max_completion_tokens", "max_tokens"]),
        ("openai/gpt-oss-120b", ["max_tokens", "max_completion_tokens"]),
    ],
)
def test_openrouter_is_given_the_limit_by_a_name_that_finds_a_route(provider, model, names):
    provider.define(provider="openrouter", model=model)
    provider.will_answer(error(404), PORTO)
    assert len(compute()["records"]) == 1
    assert [key for body in provider.bodies for key in body if key.startswith("max_")] == names


def saying(status, message):
    return Http(status, {"error": {"code": status, "message": message}})


@pytest.mark.parametrize(
    ("reply", "remedy", "words"),
    [
        (saying(400, "acme/gone is not a valid model ID"), "wait", "no such model"),
        (error(400, "model_not_found"), "wait", "no such model"),
        (error(400, "unsupported_parameter"), "wait", "refuses an option"),
        (saying(500, "Failed to parse input at pos 7: Porto"), "retry", "could not parse"),
        (saying(500, "The model produced output that does not match"), "retry", "could not parse"),
        (saying(500, "Context size has been exceeded."), "stop", "WINDOW_TOKENS"),
        (saying(400, "Failed to parse the body"), "stop", "refused the request"),
        (saying(500, "Out of memory"), "wait", "is down"),
        (error(400), "stop", "HTTP 400"),
        (error(400, "context_length_exceeded"), "stop", "WINDOW_TOKENS"),
        (Http(400, {"message": "This model's maximum context length"}), "stop", "OUTPUT_TOKENS"),
        (Http(403, {"error": {"message": "Request blocked: patterns"}}), "stop", "moderation"),
        (error(429, "credit_balance_exhausted"), "wait", "credit"),
        (error(401), "wait", "refused the key"),
        (error(402), "wait", "credit"),
        (error(429, "insufficient_quota"), "wait", "credit"),
        (error(429), "wait", "rate limit"),
        (error(503), "wait", "is down"),
        (error(200, 429), "wait", "rate limit"),
        (Http(403, {"error": {"metadata": {"reasons": ["x"]}}}), "stop", "moderation"),
        (Http(200, "<html>"), "wait", "not a chat completion"),
        (Http(307, None, {"Location": "/elsewhere"}), "wait", "redirects"),
        (completion(None, "content_filter"), "stop", "declined"),
    ],
)
def test_an_error_is_explained_in_quoths_own_words(provider, reply, remedy, words):
    provider.will_answer(reply)
    problem = compute()["problem"]
    assert problem["remedy"] == remedy
    assert words in problem["message"]
    assert KEY not in problem["message"]
    assert "Porto" not in problem["message"]
    assert len(provider.bodies) == 1


def test_a_slow_model_times_out_and_may_have_been_paid_for(provider):
    done = threading.Event()
    provider.will_answer(lambda shown: done.wait(30) and PORTO)
    result = compute(timeout=0.3)
    done.set()
    assert result["problem"]["remedy"] == "retry"
    assert [call["cost_usd"] for call in result["calls"]] == [None]


def test_a_malformed_reply_is_repaired_once(provider):
    provider.will_answer("Sure!", PORTO)
    assert len(compute()["records"]) == 1
    assert "Your last reply" in provider.bodies[1]["messages"][0]["content"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"model": ""}, "needs MODEL"),
        ({"url": f"ftp://{KEY}"}, "QUOTH_COMPILER_SCRIPTED_URL"),
        ({"timeout": "soon"}, "QUOTH_COMPILER_SCRIPTED_TIMEOUT"),
        ({"input_price": 1}, "needs OUTPUT_PRICE"),
        ({"key": f"{KEY}\nx"}, "KEY with spaces"),
        ({"key_file": "/no/such/file"}, "KEY_FILE cannot be read"),
    ],
)
def test_a_bad_definition_names_its_variable_and_not_its_value(provider, options, words):
    provider.define(**options)
    (offer,) = endpoints.offers()
    assert words in offer.problem
    assert KEY not in offer.problem
    assert compute()["problem"]["message"] == offer.problem


@pytest.fixture
def command(provider, tmp_path):
    """Define a command line that prints these events, and return a way to see how it was run."""

    def make(kind, *events, then=""):
        program, seen = tmp_path / kind, tmp_path / "seen.json"
        program.write_text(
            f"#!{sys.executable} -S\nimport json, os, sys, time\n"
            "seen = dict(args=sys.argv, input=sys.stdin.read(), env=dict(os.environ))\n"
            f"open({str(seen)!r}, 'w').write(json.dumps(seen))\n"
            f"for event in {events!r}: print(json.dumps(event))\n{then}"
        )
        program.chmod(0o700)
        provider.define(provider=kind, command=program)
        return lambda: json.loads(seen.read_text())

    return make


SAID = {"type": "item.completed", "item": {"type": "agent_message", "text": json.dumps(PORTO)}}
DONE = {"type": "turn.completed", "usage": {"input_tokens": 7, "output_tokens": 3}}


def test_claude_runs_without_tools_or_the_servers_secrets(command):
    usage = {"input_tokens": 5, "cache_read_input_tokens": 2, "output_tokens": 3}
    seen = command("claude", {"structured_output": PORTO, "usage": usage, "total_cost_usd": 0.5})
    result = compute()
    assert len(result["records"]) == 1
    assert result["calls"] == [{"input_tokens": 7, "output_tokens": 3, "cost_usd": 0.5}]
    arguments = seen()["args"]
    assert arguments[arguments.index("--tools") + 1] == ""
    assert calls.TRIAL in seen()["input"]
    assert calls.TRIAL not in str(arguments)
    assert KEY not in str(seen())


def test_codex_runs_without_the_servers_secrets_and_its_cost_is_unknown(command):
    seen = command("codex", SAID, DONE)
    result = compute()
    assert len(result["records"]) == 1
    assert result["calls"] == [{"input_tokens": 7, "output_tokens": 3, "cost_usd": None}]
    assert {"--ephemeral", "read-only"} <= {*seen()["args"]}
    assert KEY not in str(seen())


@pytest.mark.parametrize("kind", ["claude", "codex"])
def test_a_command_line_answers_an_ask(command, smart, kind):
    smart.remember("The rent is $900, says $landlord.")
    reply = {"answer": "$900", "citations": [{"excerpt": 1, "quote": "is $900"}], "search": None}
    said = SAID | {"item": SAID["item"] | {"text": json.dumps(reply)}}
    seen = command(kind, *([said, DONE] if kind == "codex" else [{"structured_output": reply}]))
    assert smart.ask("What is the rent?").answer == "$900"
    assert "$landlord" in json.loads(seen()["input"])["memory"][0]


def test_an_answer_for_which_codex_used_a_tool_is_thrown_away(command):
    command("codex", {"type": "item.completed", "item": {"type": "command_execution"}}, SAID, DONE)
    result = compute()
    assert (result["records"], result["problem"]["remedy"]) == ([], "stop")


def test_a_command_line_that_is_signed_out_missing_or_stuck_says_so(command, provider):
    command("claude", {"is_error": True, "result": "Not logged in"}, then="sys.exit(1)")
    assert compute()["problem"]["message"] == "The claude command is not signed in."
    command("claude", then="time.sleep(600)")
    assert "No answer came" in compute(timeout=0.2)["problem"]["message"]
    provider.define(command="/no/such/claude")
    assert "cannot be started" in compute()["problem"]["message"]
