import asyncio

from quoth import admission, intake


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


def test_large_bodies_share_a_budget_that_small_ones_skip():
    large = 2 * intake.SMALL_BYTES
    gate = intake.Intake(large)

    async def app(scope, receive, send):
        await asyncio.sleep(0)
        await send({"status": 200})

    async def request(size):
        given, sent = asyncio.Queue(), asyncio.Queue()
        given.put_nowait({"type": "http.request", "body": b" " * size})
        await gate.serve(app, {"method": "POST", "path": "/", "headers": []}, given.get, sent.put)
        return sent.get_nowait()["status"]

    async def in_two_waves():
        sizes = [large] * (intake.MOST_BODIES + 1) + [100]
        return [await asyncio.gather(*map(request, sizes)) for _ in range(2)]

    assert asyncio.run(in_two_waves()) == [[200] * intake.MOST_BODIES + [503, 200]] * 2
