"""What one unit of each signal adds to a passage's log-odds of being the answer.

`python -m benchmarks.fit --write` rewrites FITTED.
"""

FITTED = {
    "words": -0.13,
    "words_in_context": 1.47,
    "words_near_best": 2.51,
    "words_in_session": 1.26,
    "meaning_in_session": 0.2,
    "words_unaided": 0.74,
    "meaning": 0.14,
    "meaning_in_context": 0.29,
    "off_subject": -0.5,
    "speaker": 2.18,
    "said_in_period": 4.02,
    "tells_of_period": 1.92,
    "gives_time": 2.21,
    "gives_number": 1.1,
    "gives_name": 1.22,
    "hearsay": -3.7,
    "assistant": 2.31,
    "first_person": 0.32,
    "substance": 0.51,
    "opening": 1.39,
    "reply": 0.31,
    "question": -0.27,
}

# The question sets have too few cases of these to fit them.
SET = {"identifier": 12.0, "latest": 0.7}

WEIGHTS = FITTED | SET
