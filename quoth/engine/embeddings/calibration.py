"""Bring any model's cosines into the range of the default model, which the ranker is fitted to.

Unrelated texts have a cosine near 0.05 under the default model, and over 0.7 under E5. Most of
that comes from a direction that all of a model's vectors share. It is measured on a few questions
and their answers, and replaced by just enough of it for those to score as they do by default.
"""

from collections.abc import Sequence

import numpy as np

from .embedders import Embedder, Vectors

ANSWER_COSINE = 0.356  # The mean over `PAIRS` under the default model.
MOST_SHARED = 0.15  # Any more would let unrelated text pass for relevant.

# Stored vectors depend on these, so a change needs a migration that rebuilds them.
PAIRS = (
    ("Where did I go on holiday?", "We spent ten days in Crete and swam every morning."),
    ("What pet does she have?", "My cat knocked the plant off the shelf again."),
    ("Which database do we use?", "We moved the orders service to PostgreSQL last spring."),
    ("What is he allergic to?", "I can't eat peanuts, they make my throat swell up."),
    ("When is the rent due?", "The landlord wants to be paid on the first of each month."),
    ("What instrument do I play?", "I've been practising the cello for an hour a day."),
    ("Why did the release fail?", "The deploy broke because a certificate had expired."),
    ("What is her job?", "I just started working as a nurse on the night shift."),
    ("How does he get to the office?", "I cycle to work unless it is raining hard."),
    ("What book was recommended?", "You should read that novel about the lighthouse keeper."),
    ("What is the refund policy?", "Customers may return goods within thirty days of delivery."),
    ("Who is getting married?", "My cousin's wedding is in the autumn and I need a suit."),
    ("What do they grow in the garden?", "The tomatoes and beans are finally coming up."),
    ("How was I injured?", "I twisted my ankle on the stairs and it is still swollen."),
    ("Which language is she learning?", "My Italian lessons are going well, apart from the verbs."),
    ("What went wrong with the car?", "The mechanic says the clutch has to be replaced."),
    ("What should I cook for dinner?", "I love spicy curries, and I never eat meat."),
    ("Which team does he support?", "We lost the cup final on penalties, and I'm gutted."),
    ("How much have I saved?", "There is about four thousand in my bank account now."),
    ("What did the children do at school?", "My son's class built a volcano for the science fair."),
    ("What film did we watch?", "That documentary about whales last night was wonderful."),
    ("How do I log in?", "Enter your password, then the code that is sent to your phone."),
    ("Why can't she sleep?", "The neighbours' drilling keeps me awake until two."),
    ("What colour is the kitchen?", "We painted the walls around the stove a pale green."),
)


class Calibrated:
    """An embedder whose cosines mean about what the default model's do."""

    def __init__(self, embedder: Embedder) -> None:
        self.name = embedder.name
        self._embedder = embedder
        questions = np.stack([embedder.embed_query(question) for question, _ in PAIRS])
        answers = embedder.embed_passages([answer for _, answer in PAIRS])
        self._query_mean, self._passage_mean = questions.mean(axis=0), answers.mean(axis=0)
        self._direction = _unit(self._query_mean + self._passage_mean)
        self._shared = 0.0
        questions = self._moved(questions, self._query_mean)
        answers = self._moved(answers, self._passage_mean)
        cosine = float((questions * answers).sum(axis=1).mean())
        self._shared = min(max(ANSWER_COSINE - cosine, 0) / max(1 - cosine, 1e-6), MOST_SHARED)

    def embed_query(self, query: str) -> Vectors:
        return self._moved(self._embedder.embed_query(query), self._query_mean)

    def embed_passages(self, passages: Sequence[str]) -> Vectors:
        return self._moved(self._embedder.embed_passages(passages), self._passage_mean)

    def _moved(self, vectors: Vectors, mean: Vectors) -> Vectors:
        centred = vectors - mean
        own = _unit(centred - (centred @ self._direction)[..., None] * self._direction)
        moved: Vectors = (1 - self._shared) ** 0.5 * own + self._shared**0.5 * self._direction
        return moved


def _unit(vectors: Vectors) -> Vectors:
    unit = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
    return np.asarray(unit, dtype=np.float32)
