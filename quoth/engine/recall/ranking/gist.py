"""What the models make of a query: its vector, what kind of prompt it is, and what it needs."""

from functools import cached_property

from ...embeddings.embedders import DEFAULT_MODEL
from ...statements.classifier import PROMPTS, Sample, read_needs, read_prompt
from ..index.arrays import Array, Floats
from ..query import Query

FOREIGN_TRUST = 0.25  # The default model knows a few words of other languages in its script.
SLIGHT = 0.2
PLAINLY_CHAT = 0.85
LONGEST_CHAT = 16  # Terms.


class Gist:
    def __init__(self, query: Query, vector: Array | None, model: str | None) -> None:
        self.vector, self.model = vector, model
        is_foreign = model == DEFAULT_MODEL and query.is_foreign
        self.trust = 0.0 if vector is None else FOREIGN_TRUST if is_foreign else 1.0
        """How well the model reads the query."""
        self._sample = Sample.of(query.text, None if is_foreign else vector, model)
        chances = dict(zip(PROMPTS, read_prompt(self._sample).tolist(), strict=True))
        if not _may_be_chat(query, chances["chat"]):
            chances["chat"] = 0
        self.request: float = chances["request"] * (not query.intent.assistant)
        self.present: float = chances["present"]
        self.past: float = chances["past"]
        self.reported: float = max(chances["reported"], query.intent.assistant)
        """It asks what an assistant or a tool said."""
        self.general: float = chances["general"]
        """Anyone would get the same answer."""
        self.chat: float = chances["chat"]

    @property
    def personal(self) -> float:
        """It takes the user, or people and events in their life, as known."""
        return min(self.request + self.present + self.past + self.reported, 1)

    @property
    def has_needs(self) -> bool:
        """A question about the past or about the world depends on no standing trait."""
        return self.request + self.present > SLIGHT

    @cached_property
    def needs(self) -> Floats:
        """For each subject of statements, its share of what one should know to meet the prompt."""
        return read_needs(self._sample)


def _may_be_chat(query: Query, chance: float) -> bool:
    """Keywords are as short as small talk, and a long prompt may open with it."""
    subject = set(query.terms) - query.light
    is_keywords = query.bare and len(subject) > 1 and chance <= PLAINLY_CHAT
    return not is_keywords and len(subject) <= LONGEST_CHAT
