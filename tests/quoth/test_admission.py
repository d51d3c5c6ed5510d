import asyncio

from quoth import admission


def serve(gate, seconds):
    """Each request's status, and the order in which they ran."""
    ran = []

    async def app(scope, receive, send):
        ran.append(scope["number"])
        await asyncio.sleep(seconds[scope["number"]])
        await send({"status": 200})

    async def request(number):
        sent = asyncio.Queue()
        await gate.run(app, {"number": number}, None, sent.put)
        return sent.get_nowait()["status"]

    async def all_at_once():
        return await asyncio.gather(*map(request, range(len(seconds))))

    return asyncio.run(all_at_once()), ran


def test_those_that_fit_run_in_order_and_the_rest_are_refused():
    gate = admission.Admission(threads=1, most_waiting=2)
    assert serve(gate, [0] * 5) == ([200, 200, 200, 503, 503], [0, 1, 2])
    assert (gate.running, gate.waiting) == (0, 0)


def test_one_that_waits_too_long_is_refused_and_never_runs(monkeypatch):
    monkeypatch.setattr(admission, "WAIT_SECONDS", 0.01)
    gate = admission.Admission(threads=1, most_waiting=2)
    assert serve(gate, [0.1, 0]) == ([200, 503], [0])
    assert serve(gate, [0]) == ([200], [0])
