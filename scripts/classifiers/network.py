"""Fit one `Classifier`. Only fitting needs PyTorch."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from quoth.engine.embeddings.embedders import MULTILINGUAL_MODEL
from quoth.engine.statements.classifier import WORDS, Classifier, Floats, Head
from quoth.engine.statements.features import describe
from quoth.engine.text.languages import is_english

SUMMARY, HIDDEN = 40, 192
BATCH = 128
WORD_DROPOUT, OUTLINE_DROPOUT, DROPOUT = 0.3, 0.15, 0.3
MOST_EPOCHS = 30
POLISH_DROPOUT = 0.1
SHORT, SHORT_WEIGHT = 32, 3  # Characters, and how many times such an example counts.
TEMPER = 0.65  # After that second fit, it brings chances back to what held-out examples bear out.
UNREAD = 0.4  # How often a multilingual head gets the words of a text in some other language.
VECTOR_SCALE, LEXICON_SCALE, OUTLINE_SCALE = 8.0, 40.0, 0.3
MANY = 5000  # With more examples than this, a feature must occur three times to be kept.

Tensor = torch.Tensor


class Pace(NamedTuple):
    most_steps: int
    rate: float
    decay: float


FOR_FEW, FOR_MANY, POLISH = Pace(900, 0.005, 1.0), Pace(1800, 0.004, 0.6), Pace(900, 0.005, 0.05)


class Summary(nn.Module):
    """What the words of each text add up to.

    A word of the lexicon starts from its vector, so one that no example has is still understood.
    """

    def __init__(self, texts: Sequence[str], lexicon: Mapping[str, Floats]) -> None:
        super().__init__()
        found, outlines = zip(*map(describe, texts), strict=True)
        counts = Counter(feature for each in found + outlines for feature in each)
        common = {feature for feature in counts if counts[feature] >= 2 + (len(texts) > MANY)}
        self.rows = {name: row for row, name in enumerate([*lexicon, *sorted(common - {*lexicon})])}
        self._found, self._outlines = self._bags(found), self._bags(outlines)
        self._scales = torch.tensor([len(each) ** -0.5 for each in found])
        self._own = nn.Parameter(torch.zeros(len(self.rows), SUMMARY))
        vectors = torch.tensor(np.array([*lexicon.values()])) if lexicon else torch.zeros(0, 1)
        self._lexicon = (vectors - vectors.mean(0)) * LEXICON_SCALE
        self._from_lexicon = nn.Linear(vectors.shape[1], SUMMARY, bias=False)

    def forward(self, batch: Tensor, dropout: float) -> Tensor:
        words = self._sum([self._found[n] for n in batch.tolist()], dropout)
        marks = self._sum([self._outlines[n] for n in batch.tolist()], OUTLINE_DROPOUT)
        return words * self._scales[batch, None] + marks * OUTLINE_SCALE

    def table(self) -> Floats:
        table = self._rows(torch.arange(len(self.rows)))
        table[[row for name, row in self.rows.items() if name[0] == "#"]] *= OUTLINE_SCALE
        return _array(table)

    def _bags(self, found: Sequence[set[str]]) -> list[Tensor]:
        known = (sorted(self.rows[name] for name in each if name in self.rows) for each in found)
        return [torch.tensor(rows, dtype=torch.long) for rows in known]

    def _rows(self, rows: Tensor) -> Tensor:
        words = (rows < len(self._lexicon)).nonzero()[:, 0]
        own = nn.functional.embedding(rows, self._own)
        return own.index_add(0, words, self._from_lexicon(self._lexicon[rows[words]]))

    def _sum(self, bags: list[Tensor], dropout: float) -> Tensor:
        """Features are dropped at random, or a rare one would learn its sentence by heart."""
        rows, texts = torch.cat(bags), torch.repeat_interleave(torch.tensor([*map(len, bags)]))
        kept = torch.rand(len(rows)) >= dropout
        total = torch.zeros(len(bags), SUMMARY).index_add(0, texts[kept], self._rows(rows[kept]))
        return total / (1 - dropout)


def fit(
    texts: Sequence[str],
    labels: Sequence[int],
    vectors: Mapping[str, Floats],
    lexicon: Mapping[str, Floats],
    *,
    positive: int = 0,
    cautious: bool = False,
) -> Classifier:
    """`vectors` are by model. Telling the first `positive` labels from the rest counts double.

    A `cautious` fit stops early, which leaves it unsure of what is unlike its examples.
    """
    torch.manual_seed(0)
    summary, targets = Summary(texts, lexicon), torch.tensor(labels)
    inputs = {WORDS: torch.zeros(len(texts), 0)}
    inputs |= {model: torch.tensor(each) * VECTOR_SCALE for model, each in vectors.items()}
    heads = {name: _head(SUMMARY + each.shape[1], max(labels) + 1) for name, each in inputs.items()}
    foreign = torch.tensor([n for n, text in enumerate(texts) if not is_english(text)] or [0])

    def all_heads(batch: Tensor) -> Tensor:
        words = dict.fromkeys(heads, summary(batch, WORD_DROPOUT))
        if MULTILINGUAL_MODEL in heads:  # It must learn to go by the vector alone.
            unread = summary(foreign[torch.randint(len(foreign), batch.shape)], 0).detach()
            is_unread = torch.rand(len(batch), 1) < UNREAD
            words[MULTILINGUAL_MODEL] = torch.where(is_unread, unread, words[WORDS])
        seen = {name: torch.cat([words[name], inputs[name][batch]], 1) for name in heads}
        losses = [_loss(heads[name](seen[name]), targets[batch], positive) for name in heads]
        return torch.stack(losses).sum()

    def words_alone(batch: Tensor) -> Tensor:
        with torch.no_grad():
            words = summary(batch, POLISH_DROPOUT)
        return _loss(heads[WORDS](words), targets[batch], positive)

    weights = torch.tensor([SHORT_WEIGHT if len(text) <= SHORT else 1 for text in texts])
    every, weighted = torch.arange(len(texts)), torch.repeat_interleave(weights)
    pace = FOR_MANY if len(texts) > MANY and not cautious else FOR_FEW
    _descend(all_heads, nn.ModuleList([summary, *heads.values()]), every, pace)
    if not cautious:
        # What keeps the other heads from leaning on words leaves this one unsure of plain text.
        _descend(words_alone, heads[WORDS].eval(), weighted, POLISH)
        for weights in heads[WORDS][-1].parameters():
            weights.data *= TEMPER
    return Classifier(summary.rows, summary.table(), {n: _export(h) for n, h in heads.items()})


def _descend(loss: Callable[[Tensor], Tensor], of: nn.Module, examples: Tensor, pace: Pace) -> None:
    order = torch.cat([examples[torch.randperm(len(examples))] for _ in range(MOST_EPOCHS)])
    batches = torch.split(order, BATCH)[: pace.most_steps]
    optimizer = torch.optim.AdamW(of.parameters(), pace.rate, weight_decay=pace.decay, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, pace.rate, len(batches), pct_start=0.1
    )
    for batch in batches:
        optimizer.zero_grad()
        loss(batch).backward()  # type: ignore[no-untyped-call]
        optimizer.step()
        schedule.step()


def _head(inputs: int, outputs: int) -> nn.Sequential:
    first, last = nn.Linear(inputs, HIDDEN), nn.Linear(HIDDEN, outputs)
    return nn.Sequential(nn.Dropout(DROPOUT), first, nn.ReLU(), nn.Dropout(DROPOUT), last)


def _loss(logits: Tensor, targets: Tensor, positive: int) -> Tensor:
    loss = nn.functional.cross_entropy(logits, targets)
    if not positive:
        return loss
    odds = logits[:, :positive].logsumexp(1) - logits[:, positive:].logsumexp(1)
    return loss + nn.functional.binary_cross_entropy_with_logits(odds, (targets < positive).float())


def _export(head: nn.Sequential) -> Head:
    first, first_bias, last, last_bias = map(_array, head.parameters())
    first[:, SUMMARY:] *= VECTOR_SCALE
    return Head(first.T, first_bias, last.T, last_bias)


def _array(weights: Tensor) -> Floats:
    return np.array(weights.detach().numpy())
