import pytest

from tests.code.conftest import AUTH
from tests.support.providers import NAME, error, provider  # noqa: F401

STATEFUL = AUTH.replace("hmac.new(KEY, token)", "self.store.put(token)")


def opinion(**changes):
    said = {"decision": 1, "verdict": "contradicts", "confidence": 0.9, "reason": "It keeps state."}
    return {"opinions": [said | {"change": 1, "quote": "store.put(token)"} | changes]}


@pytest.fixture
def model(repo, memory, provider):  # noqa: F811
    memory.configure(mode="intelligence", compiler=NAME)
    repo.decide(forbid=[])
    provider.default = opinion()
    provider.bodies.clear()
    repo.stage({"src/auth.py": STATEFUL, "unrelated.py": "private = 1\n"})
    return provider


def test_only_a_sure_and_cited_contradiction_blocks(repo, memory, model):
    assert (repo.check().verdict, model.bodies) == ("advised", [])
    report = repo.check(judge=True)
    assert (report.verdict, report.findings[0].line) == ("blocked", 7)
    for answer in (
        opinion(confidence=0.89),
        opinion(confidence=95),
        opinion(verdict="keeps"),
        opinion(quote="cache.put(token)"),
        opinion(quote="def save(self, token):"),
        opinion(change=9),
        opinion(decision=9),
    ):
        model.will_answer(answer)
        assert repo.guard().check(judge=True).verdict == "advised", answer
    [line] = [line for line in memory.ledger().results if line.purpose == "guard"]
    assert (line.spending.calls, line.spending.tokens) == (8, 960)


def test_a_stale_decision_does_not_block_whatever_the_judge_says(repo, model):
    repo.commit({"src/auth.py": AUTH.replace("3", "4")})
    [finding] = repo.check({"src/auth.py": STATEFUL}, judge=True).findings
    assert (finding.kind, finding.level) == ("contradiction", "advise")


def test_a_judge_that_fails_never_blocks(repo, model):
    for answer in (error(500), "I cannot say.", {"opinions": [{}]}):
        model.will_answer(answer)
        report = repo.guard().check(judge=True)
        assert report.verdict == "advised"
        assert "The judge gave no opinion" in report.notes[0]


@pytest.mark.parametrize(
    ("setting", "cause"), [({"mode": "private"}, "Private mode"), ({"token_cap": 0}, "cap")]
)
def test_no_model_is_called_in_private_mode_or_past_the_cap(repo, memory, model, setting, cause):
    memory.configure(**setting)
    assert cause in repo.check(judge=True).notes[0]
    assert not model.bodies


def test_the_payload_is_exactly_what_is_sent_and_is_redacted(repo, memory, model):
    memory.configure(redact_secrets=False)
    secret = "ghp_" + "a1B2c3" * 6
    repo.stage({"src/auth.py": f'{STATEFUL}TOKEN = "{secret}"\n'})
    payload = repo.guard().payload()["payload"]
    assert not model.bodies
    repo.check(judge=True)
    assert payload == "\n\n".join(message["content"] for message in model.bodies[0]["messages"])
    assert "store.put" in payload
    assert secret not in payload
    assert "unrelated.py" not in payload
