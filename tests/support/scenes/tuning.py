"""A memory that the default weights rank badly, in a way that tuning can learn."""

from itertools import product

from memory.services.projects import files
from quoth.engine.recall.ranking import weights
from quoth.engine.tuning import refit, store
from quoth.engine.tuning.trial import Result
from quoth.types.tuning import Comparison, Figures, NewTuning

PLACES = ("harbour", "orchard", "quarry", "foundry", "meadow", "glacier")
THINGS = ("crane", "pump", "ledger", "beacon", "turbine")
TOPICS = [f"{place} {thing}" for place, thing in product(PLACES, THINGS)]


def records(topics=TOPICS):
    """In this team the assistant has the answers, and the user's own words are only chatter."""
    said = {"user": "I was wondering about the {} again.", "assistant": "Mira looks after the {}."}
    return [
        {"text": text.format(topic), "role": role, "external_id": f"{role} {topic}"}
        for topic in topics
        for role, text in said.items()
    ]


def cases(topics=TOPICS, role="assistant"):
    return [{"query": topic, "expected": [f"{role} {topic}"]} for topic in topics]


def set_scene(caller, dress):
    """Versions that were fitted, without the cost: one in use, and one on offer over it."""
    found = Comparison(30, Figures(0.8, 0.5), Figures(0.9, 0.7), 12, 1, 0.001)
    result = Result([], found, weights.DEFAULTS, [weights.DEFAULTS] * refit.FOLDS)
    with files.OPEN.use(caller.project.id) as memory:
        for baseline in (None, 1):
            with memory._database.write() as db:
                sql = """INSERT INTO tunings (caller, depth, receipt, cases, rated_runs, baseline,
                    started_at) VALUES (?, ?, 0, 0, 0, ?, unixepoch() * 1000000)"""
                db.execute(sql, (dress("tuner"), NewTuning().limit, baseline))
                store.finish(db, store.unfinished(db), result)
            if baseline is None:
                memory.apply_tuning(1)
    return {"applied_tuning": 1, "tuning": 2}
