"""What one unit of each signal adds to a passage's log-odds of being the answer.

A signal has four weights: for a question and for a request, and then for each again when the model
cannot read the query. `python -m benchmarks.fit --write` rewrites the table.
"""

import numpy as np

from ..index.arrays import Floats

WEIGHTS = {
    "words": (0.3, 0.3, 0.3, 1.09),
    "words_in_context": (1.65, 1.21, 1.32, 1.25),
    "words_near_best": (1.04, 0.46, 3.09, 1.96),
    "words_in_session": (1.06, 0.04, 1.76, 0.92),
    "identifier": (25.0, 25.0, 25.0, 25.0),
    "meaning": (0.34, 0.47, 0.23, 0.27),
    "meaning_in_session": (0.5, 0.0, 0.28, 0.12),
    "off_subject": (-0.64, -0.01, -0.38, -0.16),
    "statement": (0.1, 0.71, 0.0, 0.23),
    "lasting": (0.05, 0.33, 0.31, 1.02),
    "needed": (1.14, 2.02, 1.53, 1.24),
    "instruction": (0.36, 0.84, 0.13, 0.68),
    "speaker": (2.08, 2.0, 2.19, 2.02),
    "hearsay": (-3.04, -2.74, -2.83, -3.04),
    "report": (4.49, 2.31, 4.74, 2.61),
    "assistant": (0.0, 0.76, 0.0, 0.13),
    "first_person": (0.28, 0.06, 0.23, 0.28),
    "said_in_period": (4.19, 3.55, 3.68, 2.51),
    "tells_of_period": (1.43, 1.03, 1.39, 1.54),
    "latest": (0.24, 0.0, 0.79, 0.2),
    "gives_time": (2.71, 2.19, 2.34, 1.75),
    "gives_number": (0.98, 0.73, 0.49, 0.35),
    "gives_name": (1.35, 0.0, 1.0, 0.46),
    "substance": (0.53, 0.96, 0.4, 1.05),
    "opening": (0.54, 0.35, 1.38, 0.83),
    "reply": (0.14, 0.44, 0.18, 0.43),
    "question": (-0.15, -0.34, -0.04, -0.19),
}


def blend(request: float, trust: float) -> Floats:
    """The share of each of the four columns."""
    return np.outer((trust, 1 - trust), (1 - request, request)).ravel().astype(np.float32)
