"""The labelled sentences, and variants of them that teach grammar apart from subject."""

import random
import re
import string
from collections import Counter
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import NamedTuple

import regex

from quoth.engine.statements.work import KINDS, without_code

FOLDER = Path(__file__).parent
CUE = "none.cue"
MOST_OF_A_FRAME = 36
FILLINGS = 6


class Example(NamedTuple):
    text: str
    label: str

    @property
    def is_lasting(self) -> bool:
        return not self.label.startswith("none.")


def read(*names: str) -> list[Example]:
    """A line in brackets labels the lines under it."""
    labels: dict[str, str] = {}
    label = ""
    for name in names:
        for line in (FOLDER / f"{name}.txt").read_text(encoding="utf-8").splitlines():
            if heading := re.fullmatch(r"\[([a-z. ]+)\]", line):
                label = heading[1]
            elif line.strip():
                labels[line.strip()] = label
    return [Example(*pair) for pair in labels.items()]


def frames() -> list[Example]:
    """Set phrases with a sample of their `{a|b}` choices, so that the phrase is what counts."""
    found = []
    for frame, label in read("frames"):
        parts = [part.split("|") for part in re.split(r"[{}]", frame)]
        texts = ["".join(choice) for choice in product(*parts)]
        some = random.Random(frame).sample(texts, min(len(texts), MOST_OF_A_FRAME))
        found += [Example(text, label) for text in some]
    return found


def prompts_as_remarks() -> list[Example]:
    """The prompts that only ask. One that opens with "I" may also tell."""
    kinds = {"request": "none.task", "chat": "none.chat"}
    return [
        Example(text, kinds.get(kind, "none.question"))
        for text, kind in read("prompts")
        if not re.match(r"(?i)(?:i|we|my)\b|.*[.,] ", text)
    ]


_LEAD_INS = ("ok", "also", "btw", "yeah and", "oh and", "so", "right,", "hmm ok", "well", "and")


def work() -> list[Example]:
    """Sentences of working chats, each also as it is dictated or typed in haste."""
    known = read("work")
    known += [Example(text, "rule") for text, kind in read("statements") if kind.endswith(".code")]
    known = [Example(without_code(text), kind) for text, kind in known]
    hasty = [
        Example(f"{random.Random(text).choice(_LEAD_INS)} {re.sub('[,.:!]', '', text)}", kind)
        for text, kind in known
    ]
    return known + hasty + _work_frames()


def _work_frames() -> list[Example]:
    """Every kind is said of the same things, so that the wording is what counts."""
    lines, chance = read("work_frames"), random.Random(0)
    slots = {name: line.split("|") for line, name in lines if name not in KINDS}
    return [
        Example(re.sub(r"{(.+?)}", lambda slot: chance.choice(slots[slot[1]]), frame), kind)
        for frame, kind in lines * FILLINGS
        if kind in KINDS
    ]


OTHERS = (
    *(f"my {who}" for who in "sister brother friend boss mum dad neighbour coworker wife".split()),
    *("my husband", "my son", "my daughter", "our guest", "the customer", "the patient"),
    *("he", "she", "Tom", "Priya", "Marek", "Aiko", "the main character", "a friend of mine"),
)
SUPPOSED = ("If", "Suppose", "Imagine", "Pretend", "What if", "Let's say", "People assume")
OPENINGS = (
    *("Actually,", "By the way,", "Also,", "Oh and", "FYI", "Just so you know,", "Well,", "Hi,"),
    *("btw", "Honestly,", "Yeah,", "Thanks, but", "Remember that", "Note that", "OK so", "Sorry,"),
)
JOINTS = (", ", ", so ", " and ", ", but ", " - ")
_VERBS = {"am": "is", "have": "has", "don't": "doesn't", "do": "does", "go": "goes"}
_UNCHANGED = re.compile(r"can|can't|cannot|was|had|got|\w+ed|grew|quit|left|gave|took|went")
_ADVERB = re.compile(r"always|never|only|just|really|usually|also|still|\w+ly")


def variants(example: Example, asks: list[Example]) -> Iterator[Example]:
    """They depend only on the example and on `asks`, which are requests and questions."""
    text, label = example
    chance = random.Random(text)
    if not text.isascii():
        return
    if chance.random() < 0.25:
        yield Example(f"{chance.choice(OPENINGS)} {_inside(text)}", label)
    if label == CUE:  # There are few of them, and they are typed in many ways.
        yield Example(text.rstrip(".").lower(), label)
        yield Example(f"{chance.choice(OPENINGS)} {_inside(text).rstrip('.')}:", label)
    if len(text) < 70 and label not in ("none.pasted", "none.world") and chance.random() < 0.4:
        first, second = chance.sample([text, chance.choice(asks).text], 2)
        yield Example(first.rstrip(".?!") + chance.choice(JOINTS) + _inside(second), label)
    if example.is_lasting and len(text) < 50 and text.endswith(".") and chance.random() < 0.2:
        yield Example(f"{text[:-1]}!", label)
    is_plain = example.is_lasting and len(text) < 80 and "?" not in text and "," not in text
    if is_plain and re.match(r"I(?:'m|'ve)? ", text):
        if not re.search(r"\b(?:I|me|we)\b", text[1:]):
            yield Example(_of_another(text, chance.choice(OTHERS)), "none.others")
        if chance.random() < 0.3:
            yield Example(f"{chance.choice(SUPPOSED)} {text}", "none.unreal")
        if chance.random() < 0.3:
            yield Example(_as_question(text, chance), "none.question")


def _inside(sentence: str) -> str:
    return sentence if re.match(r"I\b", sentence) else sentence[0].lower() + sentence[1:]


def _of_another(text: str, who: str) -> str:
    _, *words = text.replace("I'm", "I am").replace("I've", "I have").split()
    at = 1 if _ADVERB.fullmatch(words[0]) and len(words) > 1 else 0
    if not _UNCHANGED.fullmatch(words[at]):
        words[at] = _VERBS.get(words[at], f"{words[at]}s")
    return " ".join([who[0].upper() + who[1:], *["her" if w == "my" else w for w in words]])


def _as_question(text: str, chance: random.Random) -> str:
    lead = chance.choice(("Did I say", "Do you know if", "Why do you think", "How can I tell if"))
    asked = re.sub(r"^I(?:'m| am) ", "Am I ", text)
    return (asked if asked != text else f"{lead} {text}").rstrip(".!") + "?"


RARE = 12  # A word in no more examples than this is taken for subject matter.
DISGUISES, DISGUISED = 2, 0.6
_WORD = regex.compile(r"\p{Han}|[\p{L}\p{M}--\p{Han}]+", regex.V1)


def disguised(texts: list[str]) -> list[str]:
    """The texts `DISGUISES` times over, with some of their rare words made unknown.

    Most words of a real prompt are in no example, so its grammar has to tell its kind.
    """
    counts = Counter(word for text in texts for word in set(_WORD.findall(text.lower())))
    chance = random.Random(0)

    def disguise(match: regex.Match[str]) -> str:
        word = match[0]
        if counts[word.lower()] > RARE or not match.start() or chance.random() > DISGUISED:
            return word
        if "\u4e00" <= word <= "\u9fff":
            return chr(chance.randint(0x3400, 0x4DBF))  # Characters that are seldom used.
        return "".join(chance.choices(string.ascii_lowercase, k=4)) + word[4:][-3:]

    return [_WORD.sub(disguise, text) for text in texts * DISGUISES]
