"""What one unit of each signal adds to a passage's log-odds of being the answer.

A signal has four weights: for a question and for a request, and then for each again when the model
cannot read the query. `python -m benchmarks.fit --write` rewrites the table.
"""

import numpy as np

from ..index.arrays import Floats

WEIGHTS = {
    "words": (0.3, 0.3, 0.3, 1.03),
    "words_in_context": (1.68, 1.34, 1.35, 1.31),
    "words_near_best": (1.8, 0.82, 3.56, 2.16),
    "words_in_session": (0.38, 0.0, 1.36, 0.91),
    "identifier": (25.0, 25.0, 25.0, 25.0),
    "meaning": (0.21, 0.52, 0.08, 0.17),
    "meaning_in_session": (0.5, 0.09, 0.19, 0.08),
    "off_subject": (-0.74, 0.0, -0.29, -0.08),
    "statement": (0.18, 0.56, 0.0, 0.16),
    "lasting": (0.0, 0.69, 0.45, 1.38),
    "needed": (1.18, 2.0, 0.36, 0.94),
    "vital": (0, 3, 0, 3),
    "instruction": (0.35, 0.6, 0.8, 1.12),
    "speaker": (2.12, 1.75, 2.2, 1.65),
    "hearsay": (-2.71, -2.14, -2.64, -2.51),
    "report": (4.08, 1.28, 4.56, 1.51),
    "assistant": (2.11, 1.97, 1.38, 0.92),
    "first_person": (0.22, 0.0, 0.28, 0.08),
    "said_in_period": (4.15, 3.22, 3.61, 2.49),
    "tells_of_period": (1.8, 2.09, 1.86, 1.75),
    "latest": (0.1, 0.13, 0.75, 0.53),
    "event": (0.33, 0.33, 0.15, 0.15),
    "gives_time": (2.04, 1.49, 1.84, 1.23),
    "gives_number": (0.87, 0.81, 0.57, 0.56),
    "gives_name": (1.26, 0.28, 1.02, 0.33),
    "substance": (0.42, 0.92, 0.3, 0.83),
    "opening": (1.24, 0.47, 1.65, 0.72),
    "continuation": (-2.64, -1.79, -2.39, -1.8),
    "reply": (0.16, 0.11, 0.15, 0.2),
    "question": (-0.28, -0.32, -0.14, -0.12),
}


def blend(request: float, trust: float) -> Floats:
    """The share of each of the four columns."""
    return np.outer((trust, 1 - trust), (1 - request, request)).ravel().astype(np.float32)
