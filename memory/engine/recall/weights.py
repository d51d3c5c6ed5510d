"""What one unit of each signal adds to a passage's log-odds of being the answer.

`python -m benchmarks.fit --write` rewrites FITTED.
"""

FITTED = {
    "words": 0.4,
    "words_in_context": 1.5,
    "words_near_best": 1.2,
    "words_in_session": 1.2,
    "words_in_question": 0.4,
    "words_unaided": 0.8,
    "meaning": 0.2,
    "meaning_in_context": 0.4,
    "meaning_in_question": 0.15,
    "speaker": 2.1,
    "said_in_period": 3.0,
    "tells_of_period": 1.8,
    "gives_time": 2.0,
    "gives_number": 1.0,
    "gives_name": 1.2,
    "witness": 3.0,
    "assistant": 1.5,
    "first_person": 0.3,
    "substance": 0.6,
    "opening": 0.7,
    "reply": 0.3,
    "question": -0.3,
}

# The question sets have too few cases of these to fit them.
SET = {"identifier": 12.0, "latest": 0.7}

WEIGHTS = FITTED | SET
