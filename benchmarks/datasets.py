"""Read question sets into records and questions. docs/benchmarks.md has shapes and authors."""

import json
import lzma
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Any

LOCOMO = "LoCoMo"
LONGMEMEVAL = "LongMemEval"
MEMDAILY = "MemDaily"
XQUAD = "XQuAD"
# Sets in the plain shape are known by how their file's name begins.
_NAMES = {name.lower(): name for name in ("PrefEval", "BEAM", XQUAD, MEMDAILY, "Everyday")}

# The fifth category has no answer in the conversation, so it has no evidence to recall.
_LOCOMO_CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    category: str
    evidence: frozenset[str]
    """The `external_id` of each message that holds part of the answer."""
    now: datetime
    outdated: str | None = None
    """The message that the evidence corrects, where the question is about a change."""
    answer: str | None = None
    """In LoCoMo and LongMemEval, where None means that the history does not tell."""

    def reciprocal_rank(self, found: Iterable[str | None]) -> float:
        """One over the place of the first piece of evidence, or 0."""
        return next((1 / at for at, name in enumerate(found, 1) if name in self.evidence), 0)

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

    @property
    def language(self) -> str:
        """A two-letter part of the name, as in `xquad-de`. Otherwise Chinese or English."""
        if named := re.search(r"(?:^|-)([a-z]{2})(?:-|$)", self.name):
            return named[1]
        return "zh" if re.search("[\u4e00-\u9fff]", self.questions[0].text) else "en"


@dataclass(frozen=True, slots=True)
class Dataset:
    name: str
    corpora: list[Corpus]
    k: int = 10
    """How many hits are scored."""

    @property
    def questions(self) -> list[Question]:
        return [question for corpus in self.corpora for question in corpus.questions]


def load(path: str | Path, *, with_answers: bool = False) -> Dataset:
    """A set, from JSON that is plain or compressed with xz. Its shape says which it is.

    Questions with no evidence are left out, unless it is their answers that will be scored.
    """
    path = Path(path)
    with (lzma.open if path.suffix == ".xz" else open)(path, "rb") as file:
        samples = json.load(file)
    first = samples[0] if isinstance(samples, list) and samples else {}
    if "conversation" in first:
        name, read = LOCOMO, _locomo
    elif "haystack_sessions" in first:
        name, read = LONGMEMEVAL, _longmemeval
    elif "messages" in first:
        stem = re.split(r"[-_.]", path.name)[0]
        name, read = _NAMES.get(stem.lower(), stem), _plain
    else:
        raise ValueError(f"{path} is not in LoCoMo's, LongMemEval's or the plain shape.")
    if with_answers and read is _plain:
        raise ValueError(f"{path} has no answers. Only LoCoMo's and LongMemEval's shapes do.")
    corpora = [
        replace(corpus, questions=kept)
        for corpus in map(read, samples)
        if (kept := [one for one in corpus.questions if one.evidence or with_answers])
    ]
    return Dataset(name, corpora, k=1 if name == XQUAD else 10)


def _plain(sample: dict[str, Any]) -> Corpus:
    records = [
        message(m["id"], m["text"], m["role"], m["session"], datetime.fromisoformat(m["at"]))
        | {field: m[field] for field in ("speaker", "kind") if m.get(field)}
        for m in sample["messages"]
    ]
    last = max(record["occurred_at"] for record in records)
    questions = [
        Question(
            asked["query"],
            str(asked["category"]),
            frozenset(asked["evidence"]),
            datetime.fromisoformat(asked["now"]) if asked.get("now") else last,
        )
        for asked in sample["questions"]
    ]
    return Corpus(sample["name"], records, questions)


def _locomo(sample: dict[str, Any]) -> Corpus:
    conversation, records = sample["conversation"], []
    for number in count(1):
        session = f"session_{number}"
        if session not in conversation:
            break
        said = _time(conversation[f"{session}_date_time"], "%I:%M %p on %d %B, %Y")
        for turn in conversation[session]:
            photo = f" [photo: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
            record = message(turn["dia_id"], turn["text"] + photo, "user", session, said)
            records.append(record | {"speaker": turn["speaker"]})
    ids = {record["external_id"] for record in records}
    now = max(record["occurred_at"] for record in records)
    questions = [
        Question(qa["question"], category, _turn_ids(qa["evidence"]) & ids, now, answer=_answer(qa))
        if (category := _LOCOMO_CATEGORIES.get(qa["category"]))
        else Question(qa["question"], "adversarial", frozenset(), now)
        for qa in sample["qa"]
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
                records.append(message(name, turn["content"], turn["role"], f"S{session}", said))
                evidence.update([name] if turn.get("has_answer") else [])
    now = _time(sample["question_date"], form)
    answer = None if sample["question_id"].endswith("_abs") else _answer(sample)
    asked = (sample["question"], sample["question_type"], frozenset(evidence), now)
    return Corpus(sample["question_id"], records, [Question(*asked, answer=answer)])


def _answer(labelled: dict[str, Any]) -> str:
    """Some are numbers."""
    return str(labelled.get("answer", ""))


def message(name: str, text: str, role: str, session: str, said: datetime) -> dict[str, Any]:
    return {
        "external_id": name,
        "text": text,
        "role": role,
        "session_id": session,
        "occurred_at": said,
    }


def _time(text: str, form: str) -> datetime:
    return datetime.strptime(text, form).replace(tzinfo=UTC)
