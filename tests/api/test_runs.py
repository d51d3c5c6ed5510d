import threading

from accounts.access import caller_for_operator
from memory.services import recall, runs
from memory.services.projects import deletion, files
from memory.services.usage import meter
from quoth.engine.served import ServedMemory
from quoth.types.errors import Busy


def ask(api, query="cat", **options):
    return api.post("recall", query=query, **options).json()["id"]


def test_a_recall_is_a_run_that_takes_feedback_at_once(api, api_with):
    cat, agent = api.remember("I adopted a cat."), api_with("read", "write")
    run_id = ask(agent)
    reply = agent.post(f"runs/{run_id}/feedback", rating="down", note="Too old")
    assert reply.json() == {"rating": "down", "note": "Too old"}
    run = api.get(f"runs/{run_id}").json()
    assert (run["interface"], run["actor"]) == ("rest", f"key {agent.key.prefix}")
    assert (run["note"], run["hits"][0]["record_id"]) == ("Too old", cat)
    assert api.get("runs", rating="down").json()["results"][0]["id"] == run_id
    api.post(f"runs/{run_id}/feedback", rating=None)
    assert api.get("runs", rating="down").json()["results"] == []


def test_only_an_admin_key_reads_runs_and_feedback_takes_write(api, api_with):
    run_id, agent = ask(api), api_with("read", "write", "delete")
    assert agent.get("runs").status_code == agent.get(f"runs/{run_id}").status_code == 403
    assert api_with("read").post(f"runs/{run_id}/feedback", rating="up").status_code == 403
    assert api.post(f"runs/{run_id}/feedback").json()["error"]["field"] == "rating"
    assert api.get("runs/nonsense").status_code == 404


def test_feedback_waits_for_a_run_that_another_process_holds(api, operator, monkeypatch):
    held = []
    monkeypatch.setattr(runs, "keep", lambda caller, trace: held.append(trace))
    run_id = ask(api)
    with ServedMemory(files.path_of(operator.project.id)) as other:
        flush = threading.Timer(0.2, other.keep_runs, [held])
        flush.start()
        assert api.post(f"runs/{run_id}/feedback", rating="up").status_code == 200
        flush.join()


def test_a_recall_is_admitted_and_then_counted(operator, monkeypatch):
    calls = []
    monkeypatch.setattr(meter, "admit", lambda *given: calls.append(given))
    monkeypatch.setattr(meter, "count_recall", lambda *given: calls.append(given[:3]))
    reply = recall.recall(operator, {"query": "cat", "user_id": "ana"})
    assert calls == [(operator, "recall"), (operator, "ana", reply)]


def test_a_deleted_or_damaged_project_costs_the_others_nothing(operator, other_project, caplog):
    other = caller_for_operator(other_project.slug)
    path = files.path_of(other_project.id)
    for caller in other, operator:
        recall.recall(caller, {"query": "first"})
    files.OPEN.close_idle()
    sound = path.read_bytes()
    path.write_bytes(b"not a database" * 100)
    runs.WAITING.flush()
    assert "1 runs of project" in caplog.text
    path.write_bytes(sound)
    for caller in other, operator:
        recall.recall(caller, {"query": "second"})
    deletion.delete(other)
    assert [run.query for run in runs.search(operator, {}).results] == ["second", "first"]
    assert not path.exists()


def test_the_runs_of_a_busy_project_wait_their_turn(operator, monkeypatch):
    def busy(memory, batch):
        raise Busy("Other writers held it.")

    recall.recall(operator, {"query": "cat"})
    with monkeypatch.context() as patch:
        patch.setattr(ServedMemory, "keep_runs", busy)
        runs.WAITING.flush()
    assert len(runs.search(operator, {}).results) == 1


def test_why_not_is_a_route_and_leaves_no_run(api, api_with):
    cat = api.remember("I adopted a cat.", user_id="ana", scope="private")
    reply = api_with("read").post("recall/why-not", query="cat", user_id="ana", record_id=cat)
    assert [obstacle["rule"] for obstacle in reply.json()["obstacles"]] == ["scope"]
    assert api.get("runs").json()["results"] == []
