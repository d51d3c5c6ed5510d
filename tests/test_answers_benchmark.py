import json

import pytest

from benchmarks.answers import main
from quoth.engine.compiler.consultations import Consultation
from tests.support.examiner import examiner
from tests.support.providers import NAME, completion, error, provider  # noqa: F401

PET, TOWN, CAR = "What did Ida adopt?", "Where did Ida move?", "Which car did Ida adopt?"
SAID = ["I adopted a ferret.", "I moved to Ghent from Lille."]
LOCOMO = {
    "sample_id": "one",
    "conversation": {
        "session_1_date_time": "1:56 pm on 8 May, 2023",
        "session_1": [
            {"dia_id": f"D1:{n}", "speaker": "Ida", "text": text} for n, text in enumerate(SAID, 1)
        ],
    },
    "qa": [
        {"question": PET, "answer": "ferret", "evidence": ["D1:1"], "category": 4},
        {"question": TOWN, "answer": "Ghent", "evidence": ["D1:2"], "category": 4},
        {"question": CAR, "adversarial_answer": "ferret", "evidence": ["D1:1"], "category": 5},
    ],
}
LONGMEMEVAL = [
    {
        "question_id": name,
        "question_type": "single-session-user",
        "question": question,
        "answer": answer,
        "question_date": "2023/05/30 (Tue) 23:40",
        "haystack_dates": ["2023/05/20 (Sat) 02:21"],
        "haystack_sessions": [[{"role": "user", "content": SAID[0], "has_answer": True}]],
    }
    for name, question, answer in [("a", PET, "ferret"), ("b_abs", CAR, "You did not say.")]
]


@pytest.fixture
def run(provider, tmp_path, monkeypatch, default_model):  # noqa: F811
    monkeypatch.setenv("QUOTH_BENCH_CACHE", str(tmp_path))
    reply = examiner({PET: ("A ferret.", "a ferret"), TOWN: ("Lille.", "from Lille")})
    provider.default = lambda shown: completion(reply(shown), completion_tokens=200)
    files = {tmp_path / "locomo.json": [LOCOMO], tmp_path / "longmemeval.json": LONGMEMEVAL}
    for path, samples in files.items():
        path.write_text(json.dumps(samples))
    return lambda *options: main([*map(str, files), "--compiler", NAME, *options])


def test_one_cap_holds_across_histories_and_no_call_is_repeated(run, provider, capsys):  # noqa: F811
    for cap in 1800, 1800, 2500:
        with pytest.raises(SystemExit, match="left of the cap"):
            run("--cap-tokens", str(cap))
        assert cap - 1200 < 300 * len(provider.bodies) <= cap
    assert "| all with an answer, n=1 | unfinished |" in capsys.readouterr().out
    run("--cap-tokens", "20000")
    printed = capsys.readouterr().out
    assert "| single-hop, n=2 | 0.500 | 1 | 0 | 1 | 0 | 1.000 |" in printed
    assert printed.count("| no answer, n=1 | 1.000 |") == 2
    assert len(provider.bodies) == 8


def test_a_call_that_was_killed_holds_none_of_the_cap(run, provider, monkeypatch):  # noqa: F811
    def die(*given):
        raise KeyboardInterrupt

    provider.define(timeout=1)
    with monkeypatch.context() as patch:
        patch.setattr(Consultation, "_settle", die)
        with pytest.raises(KeyboardInterrupt):
            run("--cap-tokens", "5000")
    run("--cap-tokens", "5000")
    assert len(provider.bodies) == 1 + 8


def test_a_provider_that_is_down_stops_it(run, provider):  # noqa: F811
    provider.default = error(500)
    with pytest.raises(SystemExit, match=r"5 questions are ungraded.*down"):
        run("--cap-tokens", "20000")
    assert len(provider.bodies) == 3


@pytest.mark.parametrize("cap", [[], ["--cap-usd", "5"], ["--cap-tokens", "0"]])
def test_it_does_not_start_without_a_cap_that_can_hold(run, provider, cap):  # noqa: F811
    with pytest.raises(SystemExit, match="2"):
        run(*cap)
    assert provider.bodies == []
