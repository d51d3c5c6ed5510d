"""Fit the models that tell a changed fact from other news: python -m scripts.changes

A lens is fitted on `topics/`. The judges are fitted on histories made of other sentences, so that
they learn how far to trust a lens on what it has not seen. The lens is then refitted on both.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from benchmarks import labelled
from benchmarks.datasets import Corpus, Question
from benchmarks.fit.views import HYBRID, KEYWORDS, candidates_for, read_views
from benchmarks.stores import default_embedder, stored
from quoth.engine.embeddings.embedders import Embedder
from quoth.engine.recall.index.arrays import Array
from quoth.engine.recall.ranking import judges
from quoth.engine.recall.ranking.candidates import Candidates
from quoth.engine.recall.ranking.changes import lead_of
from quoth.engine.recall.ranking.judges import ANY_MODEL, Lens
from quoth.engine.recall.ranking.ranker import weigh
from quoth.engine.recall.ranking.rivals import Rivals, by_author
from quoth.engine.recall.ranking.signals import measure
from quoth.engine.statements.classifier import WORDS

from . import network, topics, wording
from .histories import histories
from .network import Case
from .topics import Topic


def fit_lens(known: list[Topic], embedder: Embedder) -> Lens:
    columns = [topics.fit_probes(known, embedder), topics.fit_projection(known, embedder)]
    return Lens(wording.fit(wording.known(known)), np.hstack(columns))


def gather(corpora: Iterable[Corpus], lens: Lens, embedder: Embedder) -> dict[str, list[Case]]:
    """The cases for each kind of judge, measured by the engine's own code."""
    found = defaultdict(list)
    for corpus in corpora:
        with stored(corpus, embedder) as path:
            views, names = read_views(path)
        ids = np.array([names[pk] for pk in views[HYBRID].column("record").tolist()])
        said = {record["external_id"]: record["text"] for record in corpus.records}
        texts = np.array([said.get(name, "") for name in ids])
        for question in corpus.questions:
            for mode, model in ((HYBRID, embedder), (KEYWORDS, None)):
                c = candidates_for(views[mode], question, model)
                for kind, case in _cases(c, question, lens, ids, texts):
                    found[kind].append(case)
    return found


def _cases(
    c: Candidates, question: Question, lens: Lens, ids: Array, texts: Array
) -> Iterator[tuple[str, Case]]:
    """`ids` and `texts` are by position."""
    parts, supported, _ = weigh(c, measure(c))
    totals = parts.sum(axis=0)
    lead = lead_of(c, totals, supported)
    if lead is None or len(theirs := by_author(c, lead)) < 2:
        return
    own = judges.kind_for(c, lead)
    for kind in [own] if own == WORDS else [own, ANY_MODEL]:
        rivals = Rivals(c, totals, lead, theirs, lens.of_kind(kind))
        found = ids[c.positions[rivals.places]]
        values = np.isin(found, list(question.evidence)) | (found == question.outdated)
        yield kind, Case(rivals.clues(lambda positions: texts[positions].tolist()), values)


def main() -> None:
    embedder, known, others = default_embedder(), topics.read(), topics.cases()
    lens = fit_lens(known, embedder)
    _, asked = lens.project(embedder.embed_passages([topic.questions[0] for topic in others]))
    corpora = [*histories(others, asked @ asked.T), *labelled.everyday("fit").corpora]
    cases = gather(corpora, lens, embedder)
    fitted = {kind: network.fit(cases[kind]) for kind in judges.KINDS}
    judges.save(fit_lens(known + others, embedder), fitted)


if __name__ == "__main__":
    main()
