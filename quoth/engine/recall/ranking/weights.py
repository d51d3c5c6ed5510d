"""What one unit of each signal adds to a passage's log-odds of being the answer.

`python -m benchmarks.fit --write` rewrites FITTED.
"""

FITTED = {
    "words_in_context": 0.89,
    "words_near_best": 2.79,
    "words_in_session": 1.27,
    "words_unaided": 0.74,
    "meaning_in_session": 0.24,
    "off_subject": -0.61,
    "speaker": 1.95,
    "said_in_period": 3.77,
    "tells_of_period": 1.6,
    "gives_time": 1.56,
    "gives_number": 0.88,
    "gives_name": 1.13,
    "hearsay": -3.81,
    "assistant": 2.1,
    "first_person": 0.32,
    "substance": 0.32,
    "opening": 1.51,
    "reply": 0.4,
    "question": -0.3,
}

# The question sets have too few identifiers and changes of state to fit those. Being all chat, they
# also credit context with what a passage says itself, and would let a neighbour outrank the match.
SET = {"identifier": 25.0, "latest": 0.7, "words": 0.3, "meaning": 0.3}

WEIGHTS = FITTED | SET
