"""The few messages of one author that may answer a question, and the clues to how they relate.

The judges are fitted to these clues, so a change here needs `python -m scripts.changes`.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...statements.classifier import Sample
from ...statements.features import others_in
from ...statements.subjects import SINGLE, SUBJECTS
from ..index.arrays import Floats, Ints, Mask
from .candidates import Candidates
from .first_pass import USER
from .judges import Clues, Lens
from .meaning import direction_of
from .restatements import LASTING, shared_words

Reader = Callable[[Ints], list[str]]
"""The text at each of some positions, or "" where it is no longer permitted."""

BEST, RIVALS = 2, 7  # So many of the best hits are among so many in all. Their text is read.
SHORT_TERMS = 14
FURTHEST_BEHIND, SUREST_CHANGE = 10.0, 5.0  # In log-odds.
USUAL_COSINE, USUAL_PLACE = 0.1, 6
SAME_SUBJECT, CLEARLY_CLOSER = 0.5, 0.1  # As cosines.
# In sharing a message out among earlier ones: log-odds for each cosine, and the odds of none.
SHARPNESS, UNPRECEDENTED = 12, 5
SCALE = 4  # It brings a cosine to the size of the other clues.

# Rivals need only include the right few, so rough weights will do. They are in units of cosine.
_BEHIND, _SUBJECT, _PROBE, _EARLIER, _ASKING = 0.01, 0.15, 0.04, -0.15, -0.05

IS_SINGLE = np.isin(np.arange(len(SUBJECTS)), list(SINGLE))
_IS_OWN = IS_SINGLE & [not name.startswith("family.") for name in SUBJECTS]


def by_author(c: Candidates, lead: int) -> Ints:
    """The places of the lead's author's messages, oldest first, less those about someone else."""
    theirs = c["is_message"] & (c["role"] == USER) & (c["speaker"] == c["speaker"][lead])
    if others_in(c.inquiry.query.text):  # Where I live says nothing of where my sister does.
        theirs &= (c["lasting"] <= LASTING) | ~_IS_OWN[c["subject"]]
        theirs[lead] = True
    places = np.flatnonzero(theirs & _names_the_same(c, lead))
    return places[np.lexsort((c["record"][places], c["time"][places]))]


class Rivals:
    """Chosen from an author's messages. *Rows* number those messages."""

    def __init__(self, c: Candidates, totals: Floats, lead: int, theirs: Ints, lens: Lens) -> None:
        self._c, self._theirs, self._lens = c, theirs, lens
        self._lead = int((theirs == lead).argmax())
        vectors = _vectors(c, theirs, self._lead, lens)
        probes, topics = lens.project(vectors)
        self._probes, self._topics = probes[:, :-1], topics[:-1]
        self._to_query = self._topics @ topics[-1]
        self._behind = (totals[theirs] - totals[lead]).clip(-FURTHEST_BEHIND, 0)
        self._rows = self._chosen()
        self._vectors, self._query = vectors[self._rows], vectors[-1]
        self.places: Ints = theirs[self._rows]
        """Among the candidates, oldest first."""

    def __getitem__(self, column: str) -> Any:
        return self._c[column][self.places]

    def clues(self, read: Reader) -> Clues:
        texts = read(self._c.positions[self.places])
        samples = [Sample.of(text) for text in texts]
        people = [
            others_in(text) if "KIN" in sample.features else set()
            for text, sample in zip(texts, samples, strict=True)
        ]
        to_theirs = self._topics[self._rows] @ self._topics.T
        to_theirs[self["record"][:, None] == self._c["record"][self._theirs]] = 0
        usual = _usual(to_theirs)
        own = [*self._to_question(), SCALE * usual, *self._form(), *self._told(samples, people)]
        shared = [*self._on_topic(to_theirs, usual), *self._alike(people)]
        is_read = np.array([bool(text) for text in texts])
        may_follow = (self._rows[:, None] < self._rows) & is_read[:, None] & is_read
        for column in ("record", "wording"):
            may_follow &= self[column][:, None] != self[column]
        may_follow &= ~self._change_another_part()
        pairs = np.array(shared, np.float32).transpose(1, 2, 0)
        # The ranker has weighed all else, so only its topic can put one in the lead's place.
        may_answer = self._to_query[self._rows] > self._to_query[self._lead]
        may_answer |= self._rows == self._lead
        return Clues(np.array(own, np.float32).T, pairs, may_follow, may_answer)

    def _change_another_part(self) -> Mask:
        """A move follows "I live in Leeds. I am a nurse", but not for a question about the job."""
        said, gist, count = self._c.said, self._c.gist, len(self.places)
        rows, held = (self.places[:, None] == said.owner).nonzero()
        if len(rows) == len(set(rows.tolist())):  # None has two statements.
            return np.zeros((count, count), np.bool_)
        subjects = said.subject[held]
        fits = 1 + said.cosine[held] + (np.sqrt(gist.needs)[subjects] if gist.has_needs else 0)
        fit = np.zeros((count, len(SUBJECTS)), np.float32)
        np.maximum.at(fit, (rows, subjects), fits)
        tells = fit > 0
        is_asked = tells & (fit >= fit.max(axis=1, keepdims=True) - CLEARLY_CLOSER)
        elsewhere: Mask = ((tells & ~is_asked) @ tells.T) & ~(is_asked @ tells.T)
        return elsewhere

    def _chosen(self) -> Ints:
        """The best hits, and those nearest to both the question and its likeliest answer."""
        c, theirs = self._c, self._theirs
        likely = int((self._to_query + self._behind / FURTHEST_BEHIND).argmax())
        subjects = c["subject"][theirs]
        near = self._to_query + self._topics @ self._topics[likely] + _BEHIND * self._behind
        near += _SUBJECT * c["lasting"][theirs] * (subjects == subjects[likely])
        near += _PROBE * np.minimum(self._probes, 1).sum(axis=0)
        near += _ASKING * c["ends_asking"][theirs]
        near[:likely] += _EARLIER
        near[self._behind.argsort(kind="stable")[-BEST:]] += FURTHEST_BEHIND
        near[self._lead] = np.inf
        return np.sort(near.argsort(kind="stable")[-RIVALS:])

    def _to_question(self) -> list[Any]:
        c, to_query = self._c, self._to_query[self._rows]
        needs = c.gist.needs[self["subject"]] if c.gist.has_needs else 0
        return [
            self._behind[self._rows] / 3,
            SCALE * to_query,
            SCALE * (to_query - self._to_query.max()),
            SCALE * (to_query - _usual(self._to_query[None])),
            SCALE * (self._vectors @ self._query),
            c.words[self.places] / (c.words.max() + 0.3),
            np.sqrt(needs * self["lasting"]),
            c.vital[self.places] * c.gist.request,
            np.full(len(to_query), c.gist.request),
            self["has_number"] * (c.intent.number or c.intent.time),
            self["has_name"] * c.intent.name,
        ]

    def _form(self) -> list[Any]:
        length = np.log((self["length"] + 1.0) / SHORT_TERMS)
        return [self["lasting"], self["ends_asking"], length, *self._probes[:, self._rows] / 2]

    def _told(self, samples: list[Sample], people: list[set[str]]) -> list[Any]:
        """Whether each tells of a change, and of whom."""
        asked = others_in(self._c.inquiry.query.text)
        change = np.array([self._lens.wording.chances(sample) for sample in samples]) + 1e-6
        return [
            np.log(change[:, 0] / change[:, 1]).clip(-SUREST_CHANGE, SUREST_CHANGE) / 2,
            [bool(asked) and not mentioned for mentioned in people],
            [not asked and "#opens my_KIN" in sample.outline for sample in samples],
        ]

    def _on_topic(self, to_theirs: Floats, usual: Floats) -> list[Any]:
        """News is of the earlier message that it is closest to, whether or not that is a rival."""
        together = to_theirs[:, self._rows].T
        is_before = np.arange(len(self._theirs)) < self._rows[:, None]
        second, first = np.sort(to_theirs * is_before, axis=1)[:, -2:].T
        elsewhere = np.where(together >= first, second, first)
        odds = is_before * np.exp(SHARPNESS * to_theirs) / (1 + np.exp(-self._probes[0]))
        share = (odds[:, self._rows].T + 1e-3) / (odds.sum(axis=1) + UNPRECEDENTED)
        cosines = (together, together - usual[:, None], together - elsewhere)
        return [*(SCALE * cosine for cosine in cosines), 2 * share, np.log(share) / 2]

    def _alike(self, people: list[set[str]]) -> list[Any]:
        subject, lasting = self["subject"], self["lasting"]
        same = (subject[:, None] == subject) * np.minimum(lasting[:, None], lasting)
        return [
            SCALE * (self._vectors @ self._vectors.T),
            2 * shared_words(self["sketch"]),
            same,
            same * IS_SINGLE[subject],
            *(self[form][:, None] & self[form] for form in ("has_number", "has_name")),
            [[not later <= earlier for later in people] for earlier in people],
            [[not later.isdisjoint(earlier) for later in people] for earlier in people],
        ]


def _vectors(c: Candidates, theirs: Ints, lead: int, lens: Lens) -> Floats:
    """A row for each message, and a last for the question. With no model, subjects stand in."""
    if lens.has_vectors and c.gist.vector is not None:
        stored = c.inquiry.view.vectors(c.positions[theirs])
        return np.concatenate([stored, direction_of(c.gist.vector)[None]])
    vectors = np.zeros((len(theirs) + 1, len(SUBJECTS)), np.float32)
    vectors[np.arange(len(theirs)), c["subject"][theirs]] = c["lasting"][theirs]
    vectors[-1] = np.sqrt(c.gist.needs) if c.gist.has_needs else vectors[lead]
    vectors *= SAME_SUBJECT**0.5
    return vectors


def _usual(cosines: Floats) -> Floats:
    """For each row, how close its nearest few come by chance."""
    prior = np.full((len(cosines), USUAL_PLACE), USUAL_COSINE, np.float32)
    return np.sort(np.concatenate([cosines, prior], axis=1), axis=1)[:, -USUAL_PLACE]


def _names_the_same(c: Candidates, lead: int) -> Mask:
    """News of Tom, or of ticket 17, names Tom or ticket 17."""
    query, inquiry = c.inquiry.query, c.inquiry
    names = (query.capitalized | inquiry.identifiers) - query.light
    rows = [n for n, term in enumerate(inquiry.words.terms) if term in names and c.exact[n, lead]]
    return np.asarray(c.exact[rows].all(axis=0))
