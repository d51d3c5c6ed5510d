import pytest

from memory.services.jobs import worker_status
from memory.services.projects import doctor
from memory.services.projects.files import memory_for
from tests.support.providers import KEY, NAME, echo, error, provider  # noqa: F401


@pytest.fixture
def run_jobs(api, provider, operator):  # noqa: F811
    """Puts the project in Intelligence mode. No worker runs here, so call this in its place."""
    provider.default = echo
    assert api.patch("settings", mode="intelligence", compiler=NAME).status_code == 200

    def run():
        with memory_for(operator, "admin") as memory:
            memory.compile()

    run.provider = provider
    return run


def texts(api):
    return [fact["text"] for fact in api.get("facts").json()["results"]]


def health(api):
    """By the status, and by the checks of `/readyz` that are about jobs."""
    status, checks = api.get("status").json(), api.client.get("/readyz").json()["checks"]
    warned = [check["check"] for check in checks if check["check"] in ("jobs", "compiler")]
    return status["health"], [problem["cause"] for problem in status["problems"]], warned


def test_a_project_picks_by_name_and_never_sees_an_address_or_key(api, run_jobs):
    reply = api.get("compilers")
    assert reply.json()["results"] == [
        {"name": NAME, "provider": "compatible", "model": "tiny-1", "problem": None}
    ]
    for refused in (api.patch("settings", compiler="x"), api.post("compiler/test", compiler="x")):
        assert (refused.status_code, refused.json()["error"]["field"]) == (400, "compiler")


def test_a_trial_sends_no_memory_and_reports_a_failure_without_the_key(api, run_jobs):
    api.remember("I keep bees.")
    assert api.post("compiler/test").json()["facts"]
    run_jobs.provider.will_answer(error(401))
    failed = api.post("compiler/test")
    assert (failed.status_code, failed.json()["ok"], KEY in failed.text) == (200, False, False)
    assert "bees" not in str(run_jobs.provider.bodies)


def test_a_refused_call_degrades_health_until_a_retry_gives_one_fact(api, run_jobs):
    run_jobs.provider.will_answer(error(400))
    api.remember("I keep bees.")
    assert health(api) == ("ok", [], [])
    run_jobs()
    assert api.recalled("bees") == ["I keep bees."]
    assert health(api) == ("degraded", ["failed"], ["jobs"])
    assert "HTTP 400" in api.get("jobs").json()["results"][0]["error"]
    assert api.post("jobs/retry").json() == {"retried": 1}
    run_jobs()
    assert (health(api), texts(api)) == (("ok", [], []), ["I keep bees."])


def test_a_cap_pauses_jobs_and_is_hidden_from_a_users_key(api, api_with, run_jobs, project):
    run_jobs.provider.define(input_price=1000, output_price=0)
    api.patch("settings", spending_cap_usd=0.1)
    for text in ("I keep bees.", "I keep hens."):
        api.remember(text)
        run_jobs()
    assert texts(api) == ["I keep bees."]
    assert health(api) == ("degraded", ["cap"], ["compiler"])
    assert health(api_with("read", user_id="ana")) == ("ok", [], [])
    assert "$0.10" in api.get("jobs").json()["results"][0]["error"]
    assert "compiler" in [finding.check for finding in doctor.examine(project.id, full=False)]
    assert api.get("compiler/ledger").json()["total"]["cost_usd"] == 0.1
    api.patch("settings", spending_cap_usd=None)
    run_jobs()
    assert (health(api)[0], len(texts(api))) == ("ok", 2)


@pytest.mark.parametrize(("lane", "error_shown"), [(None, "Down."), ("embed", None)])
def test_a_job_that_no_worker_will_come_for_says_so(api, run_jobs, settings, lane, error_shown):
    api.remember("I keep bees.")
    settings.QUOTH_REDIS_URL = "redis://unused"
    worker_status.share(worker_status.Workforce("no_worker", 0, "Down.", "Start one.", lane))
    assert health(api) == ("degraded", ["no_worker"], ["jobs"])
    assert [job["error"] for job in api.get("jobs").json()["results"]] == [error_shown]


def test_a_purge_needs_private_mode_and_a_backfill_makes_it_all_again(api, run_jobs):
    api.remember("I keep bees.")
    run_jobs()
    assert api.post("compiler/purge", reason="Tidy").status_code == 400
    assert api.patch("settings", mode="private").json()["error"]["field"] == "derived"
    api.patch("settings", mode="private", derived="keep")
    assert api.get("compiler").json()["made"]["facts"] == 1
    assert api.post("compiler/purge", reason="Tidy").json()["erased"] == 1
    assert (texts(api), api.recalled("bees")) == ([], ["I keep bees."])
    assert api.post("compiler/backfill").status_code == 400
    api.patch("settings", mode="intelligence")
    assert api.post("compiler/backfill", dry_run=True).json() == {"queued": 1, "dry_run": True}
    assert api.post("compiler/backfill").json()["queued"] == 1
    run_jobs()
    assert texts(api) == ["I keep bees."]
    assert api.post("compiler/consolidate").json()["queued"] == 1
    assert api.get("compiler/ledger", since="soon").json()["error"]["field"] == "since"
