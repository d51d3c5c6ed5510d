"""What one unit of each signal adds to a passage's log-odds of being the answer.

A signal has four weights: for a question and for a request, and then for each again when the model
cannot read the query. `python -m benchmarks.fit --write` rewrites the table.
"""

import numpy as np

from ..index.arrays import Floats

WEIGHTS = {
    "words": (0.3, 0.45, 0.3, 1.23),
    "words_in_context": (1.58, 1.09, 1.37, 1.29),
    "words_near_best": (1.92, 0.75, 3.6, 1.81),
    "words_in_session": (0.51, 0.15, 1.36, 0.87),
    "identifier": (25.0, 25.0, 25.0, 25.0),
    "meaning": (0.22, 0.52, 0.07, 0.18),
    "meaning_in_session": (0.48, 0.08, 0.18, 0.08),
    "off_subject": (-0.69, 0.0, -0.28, -0.08),
    "statement": (0.2, 0.62, 0.09, 0.27),
    "lasting": (0.0, 0.26, 0.41, 0.86),
    "needed": (1.64, 1.23, 0.97, 0.45),
    "vital": (0.0, 3.5, 0.0, 3.5),
    "taste": (0.21, 0.84, 0.38, 1.43),
    "instruction": (0.26, 0.86, 1.42, 1.47),
    "speaker": (2.06, 1.7, 2.26, 2.05),
    "hearsay": (-2.67, -2.04, -2.84, -2.57),
    "report": (3.99, 0.75, 4.45, 0.9),
    "assistant": (2.0, 1.21, 1.4, 0.79),
    "first_person": (0.26, 0.06, 0.26, 0.0),
    "said_in_period": (4.07, 2.94, 3.87, 2.1),
    "tells_of_period": (1.78, 1.72, 1.89, 1.92),
    "latest": (0.0, 0.0, 0.66, 0.17),
    "event": (0.36, 0.46, 0.17, 0.32),
    "gives_time": (2.01, 1.31, 1.95, 1.23),
    "gives_number": (0.82, 1.03, 0.65, 0.81),
    "gives_name": (1.24, 0.08, 1.06, 0.35),
    "substance": (0.42, 0.93, 0.26, 0.73),
    "opening": (1.17, 0.32, 1.49, 0.69),
    "continuation": (-2.54, -1.75, -2.6, -2.07),
    "reply": (0.15, 0.03, 0.12, 0.0),
    "question": (-0.25, -0.23, -0.19, -0.07),
}


def blend(request: float, reliance: float) -> Floats:
    """The share of each of the four columns."""
    return np.outer((reliance, 1 - reliance), (1 - request, request)).ravel().astype(np.float32)
