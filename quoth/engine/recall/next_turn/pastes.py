"""Find what someone asks in a long text, most of which they pasted.

Each sentence is scored for how much it looks typed by the person asking. A cue counts for less the
more sentences have it: a question mark says much in a log, and little in an interview.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from ...text.passages import split_sentences
from . import cues
from .follow_ups import points_outside, subject_of

MOST_READ = 2_000_000  # Characters. Of a longer text, half of this is read at each end.
LONGEST_SENTENCE = 400
SHORT_PARAGRAPH = 400
GIST_LENGTH = 200
MOST_SENTENCES = 3
FINALISTS = 12
CLOSE_BEHIND = 0.75
CONVINCING = 2.5

_CUES = {cues.ENDS_IN_QUESTION: 2.0, cues.APPEAL: 1.5, cues.FIRST_PERSON: 1.5, cues.ASIDE: 1.5}
AT_AN_END = 1.5
APART = 1.5
UNLIKE_THE_REST = 1.5
QUOTED = -4.0
REPEATED = -2.0

_FENCE = re.compile(r'^\s*(?:```|~~~|""")')
_NOT_TYPED = re.compile(  # Quoted, indented, a comment, stamped with a time, or a speaker's line.
    r"\s*(?:>|//|#|\[?\d[\d:/.-]{4})|\s{4}|\t|(?!Question|Task|Request|Also|PS)[A-Z][\w. ]{0,20}: "
)
_SYMBOL = re.compile(r"[{}<>=;|\\_/\[\]\d]")
_FAULT = re.compile(r"(?im)^.{0,200}?(?:(?:error|exception)\b|\b(?:fatal|panic|failed)\b).*")
_LONG_WORD = re.compile(r"\w{4,30}")


@dataclass(slots=True)
class _Sentence:
    text: str
    paragraph: int
    is_apart: bool
    """Its paragraph or line is short, as what is typed beside a paste is."""
    score: float


def ask_in(text: str, most: int) -> str:
    """The text itself if it has no more than `most` characters."""
    if len(text) <= most:
        return text
    if len(text) > MOST_READ:
        text = f"{text[: MOST_READ // 2]}\n\n{text[-MOST_READ // 2 :]}"
    sentences = list(_sentences(text))
    chosen = _best(text, sentences)
    if not chosen:
        ends = f"{text.lstrip()[: most // 3]}\n{text.rstrip()[-most // 3 :]}"
        return ends.strip()
    ask = " ".join(sentences[at].text for at in _with_neighbours(sentences, chosen))[-most:]
    core = " ".join(sentences[at].text for at in chosen)
    if points_outside(core.lower()) or not subject_of(core):
        ask += f"\n{_gist(text, sentences, ask)}"
    return ask[:most].strip()


def _sentences(text: str) -> Iterator[_Sentence]:
    is_fenced = False
    for number, paragraph in enumerate(re.split(r"\n\s*\n", text)):
        for line in paragraph.splitlines():
            if _FENCE.match(line):
                is_fenced = not is_fenced
                continue
            is_apart = len(paragraph) <= SHORT_PARAGRAPH
            is_quoted = is_fenced or _NOT_TYPED.match(line)
            for start, end in split_sentences(line):
                for piece in _pieces(line[start:end]):
                    is_code = 6 * len(_SYMBOL.findall(piece)) > len(piece)
                    score = QUOTED / 2 * (bool(is_quoted) + (is_fenced or is_code))
                    yield _Sentence(piece, number, is_apart, score)


def _pieces(sentence: str) -> list[str]:
    """Where a paste has no full stop, what was typed runs into its start or its end."""
    if len(sentence) <= LONGEST_SENTENCE:
        return [sentence]
    return [sentence[: LONGEST_SENTENCE // 2], sentence[-LONGEST_SENTENCE // 2 :]]


def _best(text: str, sentences: list[_Sentence]) -> list[int]:
    """The places of the sentences that ask, or none if nothing convinces."""
    if not sentences:
        return []
    lowered = [sentence.text.lower().replace("\u2019", "'") for sentence in sentences]
    for cue, weight in _CUES.items():
        _reward(sentences, [at for at, words in enumerate(lowered) if cue.search(words)], weight)
    _reward(sentences, [at for at, one in enumerate(sentences) if one.is_apart], APART)
    ends, copies = (sentences[0].paragraph, sentences[-1].paragraph), Counter(lowered)
    for at, sentence in enumerate(sentences):
        at_an_end = at in (0, len(sentences) - 1) or (
            sentence.is_apart and sentence.paragraph in ends
        )
        sentence.score += AT_AN_END * at_an_end + REPEATED * (copies[lowered[at]] > 1)

    def score(at: int) -> float:
        return sentences[at].score

    finalists, whole = sorted(range(len(sentences)), key=score)[-FINALISTS:], text.lower()
    for at in finalists:
        sentences[at].score += UNLIKE_THE_REST * _share_of_new_words(lowered[at], whole)
    best = sorted(finalists, key=score)[-MOST_SENTENCES:]
    floor = max(CONVINCING, score(best[-1]) - CLOSE_BEHIND)
    return sorted(at for at in best if score(at) >= floor)


def _reward(sentences: list[_Sentence], places: list[int], weight: float) -> None:
    each = weight / (1 + math.log10(max(len(places) / 2, 1)))
    for at in places:
        sentences[at].score += each


def _share_of_new_words(sentence: str, whole: str) -> float:
    words = _LONG_WORD.findall(sentence)[:12]
    return sum(whole.find(word) == whole.rfind(word) for word in words) / (len(words) + 1)


def _with_neighbours(sentences: list[_Sentence], chosen: list[int]) -> list[int]:
    """A short paragraph was typed as one, so it is taken whole."""
    typed = {sentences[at].paragraph for at in chosen if sentences[at].is_apart}
    return [at for at, one in enumerate(sentences) if at in chosen or one.paragraph in typed]


def _gist(text: str, sentences: list[_Sentence], ask: str) -> str:
    """What "this" is, in "Why does this fail?": the paste's last error, or else its opening."""
    pasted = [sentence for sentence in sentences if sentence.text not in ask]
    is_output = 3 * sum(sentence.score < 0 for sentence in pasted) > len(pasted)
    faults = [found for found in _FAULT.findall(text) if found.strip() not in ask] * is_output
    gist: str = faults[-1] if faults else " ".join(sentence.text for sentence in pasted[:8])
    return gist.strip()[:GIST_LENGTH]
