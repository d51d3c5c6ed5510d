"""Find what someone asks in a long text, most of which they pasted.

Each sentence is scored for how much it looks typed by the person asking. A cue counts for less the
more sentences have it: a question mark says much in a log, and little in an interview.
"""

import heapq
import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import regex

from ...text.passages import split_sentences
from ...text.word_classes import OF_ONESELF
from . import cues
from .follow_ups import CLEAR_SUBJECT, subject_of

MOST_READ = 2_000_000  # Characters. Of a longer text, half of this is read at each end.
LONGEST_SENTENCE = 400
SHORT_PARAGRAPH = 400
GIST_LENGTH = 200
MOST_SENTENCES = 3
CLOSE_BEHIND = 0.75
CONVINCING = 2.5

_CUES: dict[re.Pattern[str] | regex.Pattern[str], float] = {
    cues.ENDS_IN_QUESTION: 2.0,
    cues.APPEAL: 1.5,
    OF_ONESELF: 1.5,
    cues.ASIDE: 1.5,
}
AT_AN_END = 1.5
APART = 1.5
UNLIKE_THE_REST = 2.5
QUOTED = -2.0
REPEATED = -2.0

_FENCE = re.compile(r"(?m)^[ \t]*(?:```|~~~)")
_NOT_TYPED = re.compile(r"\s*(?:>|//|#|\[?\d[\d:/.-]{4})|\s{4}|\t")  # A quote, code or a log.
_LABEL = re.compile(r"(?m)^\w[\w. ]{0,20}: ")
_SYMBOL = re.compile(r"[{}<>=;|\\_/\[\]\d]")
_FAULT = re.compile(r"(?im)^.{0,200}?(?:(?:error|exception)\b|\b(?:fatal|panic|failed)\b).*")
_LONG_WORD = re.compile(r"\w{4,30}")


@dataclass(slots=True)
class _Sentence:
    text: str
    paragraph: int
    line: int
    is_apart: bool
    """Its paragraph is short, as what is typed beside a paste is."""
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
    if cues.POINTER.search(core.lower()) or not subject_of(core):
        ask += f"\n{_gist(text, sentences, ask, is_vague=len(subject_of(core)) < CLEAR_SUBJECT)}"
    return ask[:most].strip()


def _sentences(text: str) -> Iterator[_Sentence]:
    fences, is_fenced = len(_FENCE.findall(text)), False
    speakers = tuple(
        label for label, lines in Counter(_LABEL.findall(text)).most_common(20) if lines > 2
    )
    for number, paragraph in enumerate(re.split(r"\n\s*\n", text)):
        for place, line in enumerate(paragraph.splitlines()):
            if _FENCE.match(line):
                fences -= 1
                is_fenced = not is_fenced and fences > 0  # One that is never closed hides nothing.
                continue
            is_quoted = is_fenced or bool(_NOT_TYPED.match(line)) or line.startswith(speakers)
            for start, end in split_sentences(line):
                for piece in _pieces(line[start:end]):
                    is_code = is_fenced or 6 * len(_SYMBOL.findall(piece)) > len(piece)
                    score = QUOTED * (is_quoted + is_code)
                    yield _Sentence(piece, number, place, len(paragraph) <= SHORT_PARAGRAPH, score)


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
    if sentences[-1].score == QUOTED:  # It may have been typed straight after the paste.
        sentences[-1].score = 0
    typed = [at for at, sentence in enumerate(sentences) if not sentence.score]
    for cue, weight in _CUES.items():
        _reward(sentences, [at for at in typed if cue.search(lowered[at])], weight)
    _reward(sentences, [at for at in typed if sentences[at].is_apart], APART)
    outer, last = (sentences[0].paragraph, sentences[-1].paragraph), len(sentences) - 1
    copies, counts = Counter(lowered), Counter(_LONG_WORD.findall(text.lower()))
    for at, sentence in enumerate(sentences):
        at_an_end = at in (0, last) or (sentence.is_apart and sentence.paragraph in outer)
        sentence.score += AT_AN_END * at_an_end + REPEATED * (copies[lowered[at]] > 1)
        if sentence.score > 0:
            sentence.score += UNLIKE_THE_REST * _share_of_new_words(lowered[at], counts)
    best = heapq.nlargest(MOST_SENTENCES, range(len(sentences)), lambda at: sentences[at].score)
    floor = max(CONVINCING, sentences[best[0]].score - CLOSE_BEHIND)
    return sorted(at for at in best if sentences[at].score >= floor)


def _reward(sentences: list[_Sentence], places: list[int], weight: float) -> None:
    each = weight / (1 + math.log10(max(len(places) / 2, 1)))
    for at in places:
        sentences[at].score += each


def _share_of_new_words(sentence: str, counts: Counter[str]) -> float:
    words = _LONG_WORD.findall(sentence)
    return sum(counts[word] == 1 for word in words) / (len(words) + 1)


def _with_neighbours(sentences: list[_Sentence], chosen: list[int]) -> list[int]:
    """A short line was typed as one, so it is taken whole."""
    lines = [(one.paragraph, one.line) for one in sentences]
    typed = {lines[at] for at in chosen if sentences[at].is_apart}
    return [at for at, line in enumerate(lines) if at in chosen or line in typed]


def _gist(text: str, sentences: list[_Sentence], ask: str, *, is_vague: bool) -> str:
    """What "this" is, in "Why does this fail?": the paste's last error, or else its opening."""
    pasted = [sentence for sentence in sentences if sentence.text not in ask]
    is_output = 3 * sum(sentence.score < 0 for sentence in pasted) > len(pasted)
    faults = [found for found in _FAULT.findall(text) if found.strip() not in ask] * is_output
    opening = " ".join(sentence.text for sentence in pasted[:8]) if is_vague else ""
    gist: str = faults[-1] if faults else opening
    return gist.strip()[:GIST_LENGTH]
