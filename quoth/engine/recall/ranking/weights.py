"""What one unit of each signal adds to a passage's log-odds of being the answer.

A signal has four weights: for a question and for a request, and then for each again when the model
cannot read the query. `python -m benchmarks.fit --write` rewrites the table.
"""

import numpy as np

from ..index.arrays import Floats

WEIGHTS = {
    "words": (0.3, 0.37, 0.3, 1.05),
    "words_in_context": (1.69, 1.35, 1.4, 1.39),
    "words_near_best": (1.52, 0.51, 3.26, 1.89),
    "words_in_session": (0.34, 0.0, 1.31, 0.87),
    "identifier": (25.0, 25.0, 25.0, 25.0),
    "meaning": (0.25, 0.5, 0.19, 0.29),
    "meaning_in_session": (0.48, 0.07, 0.28, 0.15),
    "off_subject": (-0.65, -0.05, -0.39, -0.18),
    "statement": (0.19, 0.6, 0.02, 0.26),
    "lasting": (0.0, 0.33, 0.4, 1.54),
    "needed": (1.45, 2.32, 1.21, 1.79),
    "instruction": (0.41, 1.08, 0.08, 0.41),
    "speaker": (2.1, 2.01, 2.22, 2.08),
    "hearsay": (-3.33, -2.91, -3.17, -3.05),
    "report": (4.87, 2.35, 5.26, 2.69),
    "assistant": (2.11, 2.25, 1.29, 1.3),
    "first_person": (0.26, 0.0, 0.31, 0.08),
    "said_in_period": (4.13, 3.63, 3.58, 2.5),
    "tells_of_period": (1.97, 2.51, 1.93, 1.67),
    "latest": (0.21, 0.24, 0.84, 0.6),
    "event": (0,0,0,0),
    "continuation": (0,0,0,0),
    "gives_time": (2.18, 1.86, 1.93, 1.59),
    "gives_number": (0.83, 0.78, 0.58, 0.66),
    "gives_name": (1.16, 0.31, 0.94, 0.4),
    "substance": (0.47, 0.87, 0.34, 0.84),
    "opening": (1.41, 0.61, 1.73, 0.77),
    "reply": (0.22, 0.33, 0.19, 0.3),
    "question": (-0.18, -0.33, -0.08, -0.16),
}


def blend(request: float, trust: float) -> Floats:
    """The share of each of the four columns."""
    return np.outer((trust, 1 - trust), (1 - request, request)).ravel().astype(np.float32)
