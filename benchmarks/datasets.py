"""Read the official LoCoMo and LongMemEval files into records and questions.

LoCoMo is by Maharana et al. (ACL 2024) and LongMemEval by Wu et al. (ICLR 2025), who labelled them.
"""

import json
import lzma
import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Any

LOCOMO = "LoCoMo"
LONGMEMEVAL = "LongMemEval"

# The fifth category has no answer in the conversation, and is not scored.
_LOCOMO_CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    category: str
    evidence: frozenset[str]
    """The `external_id` of each message that holds part of the answer."""
    now: datetime

    def recall(self, found: Iterable[str | None]) -> float:
        """The share of the evidence that is among these ids."""
        return len(self.evidence.intersection(found)) / len(self.evidence)


@dataclass(frozen=True, slots=True)
class Corpus:
    """One user's history, and the questions that are asked of it."""

    name: str
    records: list[dict[str, Any]]
    """Ready for `Memory.remember_many`, with no `user_id`. Each has its own `external_id`."""
    questions: list[Question]


@dataclass(frozen=True, slots=True)
class Dataset:
    name: str
    corpora: list[Corpus]


def load(path: str | Path) -> Dataset:
    """Either set, from JSON that is plain or compressed with xz. Its shape says which it is."""
    path = Path(path)
    with (lzma.open if path.suffix == ".xz" else open)(path, "rb") as file:
        samples = json.load(file)
    first = samples[0] if isinstance(samples, list) and samples else {}
    if "conversation" in first:
        name, read = LOCOMO, _locomo
    elif "haystack_sessions" in first:
        name, read = LONGMEMEVAL, _longmemeval
    else:
        raise ValueError(f"{path} is neither a LoCoMo nor a LongMemEval file.")
    return Dataset(name, [corpus for corpus in map(read, samples) if corpus.questions])


def _locomo(sample: dict[str, Any]) -> Corpus:
    conversation, records = sample["conversation"], []
    for number in count(1):
        session = f"session_{number}"
        if session not in conversation:
            break
        said = _time(conversation[f"{session}_date_time"], "%I:%M %p on %d %B, %Y")
        for turn in conversation[session]:
            photo = f" [photo: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
            record = _message(turn["dia_id"], turn["text"] + photo, "user", session, said)
            records.append(record | {"speaker": turn["speaker"]})
    ids = {record["external_id"] for record in records}
    now = max(record["occurred_at"] for record in records)
    questions = [
        Question(qa["question"], _LOCOMO_CATEGORIES[qa["category"]], evidence, now)
        for qa in sample["qa"]
        if qa["category"] in _LOCOMO_CATEGORIES and (evidence := _turn_ids(qa["evidence"]) & ids)
    ]
    return Corpus(sample["sample_id"], records, questions)


def _turn_ids(evidence: list[str]) -> frozenset[str]:
    """Some ids in the file are run together, and some are padded with zeros."""
    pairs = re.findall(r"D:?(\d+):(\d+)", " ".join(evidence))
    return frozenset(f"D{int(session)}:{int(turn)}" for session, turn in pairs)


def _longmemeval(sample: dict[str, Any]) -> Corpus:
    # Sessions are named by position: their own ids repeat, and give away which hold the answer.
    form = "%Y/%m/%d (%a) %H:%M"
    records, evidence = [], set()
    sessions = zip(sample["haystack_sessions"], sample["haystack_dates"], strict=True)
    for session, (turns, stamp) in enumerate(sessions):
        said = _time(stamp, form)
        for number, turn in enumerate(turns):
            if turn["content"].strip():
                name = f"S{session}:{number}"
                records.append(_message(name, turn["content"], turn["role"], f"S{session}", said))
                evidence.update([name] if turn.get("has_answer") else [])
    now = _time(sample["question_date"], form)
    question = Question(sample["question"], sample["question_type"], frozenset(evidence), now)
    return Corpus(sample["question_id"], records, [question] if evidence else [])


def _message(name: str, text: str, role: str, session: str, said: datetime) -> dict[str, Any]:
    return {
        "external_id": name,
        "text": text,
        "role": role,
        "session_id": session,
        "occurred_at": said,
    }


def _time(text: str, form: str) -> datetime:
    return datetime.strptime(text, form).replace(tzinfo=UTC)
