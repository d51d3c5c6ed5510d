"""What one unit of each signal adds to a passage's log-odds of being the answer.

A signal has four weights: for a question and for a request, and then for each again when the model
cannot read the query. `python -m benchmarks.fit --write` rewrites the table.
"""

import numpy as np

from ..index.arrays import Floats

WEIGHTS = {
    "words": (0.3, 0.35, 0.3, 1.08),
    "words_in_context": (1.64, 1.28, 1.36, 1.42),
    "words_near_best": (1.82, 0.88, 3.49, 1.96),
    "words_in_session": (0.51, 0.15, 1.38, 0.86),
    "identifier": (25.0, 25.0, 25.0, 25.0),
    "meaning": (0.23, 0.53, 0.08, 0.18),
    "meaning_in_session": (0.48, 0.1, 0.19, 0.09),
    "off_subject": (-0.69, 0.0, -0.28, -0.08),
    "statement": (0.2, 0.6, 0.1, 0.23),
    "lasting": (0.0, 0.43, 0.43, 1.18),
    "needed": (1.75, 1.42, 0.91, 0.69),
    "vital": (0.0, 4.0, 0.0, 4.0),
    "taste": (0, 0.7, 0, 0.7),
    "instruction": (0.25, 0.75, 0.93, 1.13),
    "speaker": (2.08, 1.82, 2.18, 1.89),
    "hearsay": (-2.8, -2.22, -2.64, -2.6),
    "report": (4.22, 1.26, 4.5, 1.39),
    "assistant": (2.05, 1.55, 1.2, 0.87),
    "first_person": (0.25, 0.1, 0.28, 0.08),
    "said_in_period": (4.14, 3.58, 3.68, 2.32),
    "tells_of_period": (1.78, 1.71, 1.83, 1.82),
    "latest": (0.0, 0.0, 0.81, 0.56),
    "event": (0.35, 0.56, 0.16, 0.33),
    "gives_time": (2.04, 1.39, 1.85, 1.15),
    "gives_number": (0.82, 1.03, 0.57, 0.73),
    "gives_name": (1.24, 0.03, 0.99, 0.44),
    "substance": (0.44, 1.01, 0.33, 0.83),
    "opening": (1.18, 0.42, 1.61, 0.79),
    "continuation": (-2.65, -1.84, -2.39, -1.85),
    "reply": (0.15, 0.15, 0.16, 0.23),
    "question": (-0.26, -0.28, -0.13, -0.1),
}


def blend(request: float, reliance: float) -> Floats:
    """The share of each of the four columns."""
    return np.outer((reliance, 1 - reliance), (1 - request, request)).ravel().astype(np.float32)
