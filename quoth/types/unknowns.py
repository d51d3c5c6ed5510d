"""Why an answer is unknown, in words for people. Commands load this without pydantic."""

UNKNOWN = {
    "no_evidence": "Nothing in memory bears on the question.",
    "not_in_evidence": "The model found no answer in what was recalled.",
    "unsupported": "The model's answer was thrown away: it did not quote what it was given.",
    "unreadable": "The model's reply was not in the form asked for, twice. It may be too small.",
    "changed": "A record was erased, hidden or edited while the model thought. Ask again.",
}
