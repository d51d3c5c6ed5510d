"""What one unit of each signal adds to a passage's log-odds of being the answer.

A signal has four weights: for a question and for a request, and then for each again when the model
cannot read the query. `python -m benchmarks.fit --write` rewrites the table.
"""

import json
from functools import lru_cache

import numpy as np

from ..index.arrays import Floats
from .signals import SIGNALS

WEIGHTS = {
    "words": (0.3, 0.35, 0.3, 1.17),
    "words_in_context": (1.61, 1.19, 1.37, 1.37),
    "words_near_best": (1.96, 0.77, 3.63, 1.78),
    "words_in_session": (0.57, 0.15, 1.4, 0.88),
    "identifier": (25.0, 25.0, 25.0, 25.0),
    "meaning": (0.21, 0.52, 0.05, 0.17),
    "meaning_in_session": (0.48, 0.07, 0.18, 0.07),
    "off_subject": (-0.75, 0.0, -0.3, -0.08),
    "statement": (0.18, 0.62, 0.07, 0.27),
    "lasting": (0.0, 0.22, 0.38, 0.83),
    "needed": (1.58, 1.23, 0.97, 0.44),
    "vital": (0.0, 3.5, 0.0, 3.5),
    "taste": (0.17, 0.84, 0.35, 1.42),
    "instruction": (0.21, 0.86, 1.35, 1.45),
    "speaker": (2.09, 1.78, 2.28, 2.15),
    "hearsay": (-2.84, -2.12, -2.98, -2.7),
    "report": (4.14, 0.69, 4.57, 0.89),
    "assistant": (1.95, 1.22, 1.37, 0.77),
    "first_person": (0.25, 0.06, 0.24, 0.0),
    "said_in_period": (4.14, 3.09, 3.95, 2.22),
    "tells_of_period": (1.7, 1.68, 1.83, 1.9),
    "latest": (0.0, 0.0, 0.58, 0.1),
    "event": (0.35, 0.5, 0.18, 0.31),
    "gives_time": (2.06, 1.37, 1.99, 1.27),
    "gives_number": (0.84, 1.1, 0.67, 0.86),
    "gives_name": (1.3, 0.17, 1.12, 0.46),
    "substance": (0.43, 0.94, 0.26, 0.71),
    "opening": (1.15, 0.35, 1.46, 0.71),
    "continuation": (-2.64, -1.82, -2.69, -2.16),
    "reply": (0.17, 0.04, 0.16, 0.01),
    "question": (-0.27, -0.25, -0.21, -0.09),
}
DEFAULTS = np.array([WEIGHTS[name] for name in SIGNALS], np.float32)


def to_text(weights: Floats) -> str:
    """As a project's file keeps its own."""
    return json.dumps(dict(zip(SIGNALS, weights.astype(float).round(3).tolist(), strict=True)))


@lru_cache(maxsize=256)
def from_text(text: str) -> Floats:
    """A signal that is newer than the text has its default weights."""
    rows = WEIGHTS | json.loads(text)
    return np.array([rows[name] for name in SIGNALS], np.float32)


def blend(request: float, reliance: float) -> Floats:
    """The share of each of the four columns."""
    return np.outer((reliance, 1 - reliance), (1 - request, request)).ravel().astype(np.float32)
