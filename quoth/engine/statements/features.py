"""What the word model sees of a sentence: its words, and its grammar with the content taken out.

The weights are fitted to these features, so a change here needs `python -m scripts.classifiers`.
"""

import re
from itertools import pairwise

from ..text.word_classes import OF_ONESELF

MOST_WORDS = 80
LONGEST_TEXT = 12 * MOST_WORDS
STEM_LETTERS = 5

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Japanese and Chinese, read a character at a time.
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+|[?!,:\uff1f]")
_ASCII_WORD = re.compile(r"[a-z0-9_]+|[?!,:]")
_CLASSES = {
    "SELF": "i im ive id ill we weve",
    "OTHER": "he she they hes shes theyre theyve his her their",
    "KIN": """wife husband partner sister brother mother father mum mom dad friend friends boss
        colleague coworker neighbour neighbor aunt uncle cousin grandma grandmother grandad grandpa
        grandfather son daughter girlfriend boyfriend roommate flatmate client customer manager
        nephew niece parents""",
    "NOW": """today tonight yesterday tomorrow currently moment earlier afternoon atm rn""",
    "EVER": "always every each whenever usually never daily generally normally",
    "LONG": "years year yrs months decade decades childhood since lifelong",
    "NOT": "not no dont cant doesnt wont cannot didnt isnt havent",
    "WH": "what whats which who whos where wheres why how",
    "LIKE": "love like enjoy adore prefer hate dislike detest loathe avoid",
    "REPLIES": "answers replies responses explanations",
    "DAY": "monday tuesday wednesday thursday friday saturday sunday",
    "MAY": "can could would should might will",
}
_GRAMMAR = """a an the this that these those it its my our me us you your youre am is are was were
    be been have has had do does did to of in on at for with from as by about and but or so if when
    because please just now still any all some last next here there more longer anymore used going
    want need think got get time ? ! , :"""
_SHAPES = {word: word for word in _GRAMMAR.split()} | {
    word: name for name, words in _CLASSES.items() for word in words.split()
}
_PERSONS = frozenset({"SELF", "OTHER", "my", "our", "me", "you", "your", "youre"})
_TELLING = _PERSONS | {*_CLASSES, "if", "this", "that", "it", "last", "was"}


def lowered_words(text: str) -> list[str]:
    bare = text[:LONGEST_TEXT].replace("'", "").replace("\u2019", "")  # People type "im" too.
    return (_ASCII_WORD if bare.isascii() else _WORD).findall(bare.lower())[:MOST_WORDS]


def others_in(text: str) -> set[str]:
    """The relatives, friends and colleagues whom it mentions."""
    words = (word.removesuffix("s") for word in lowered_words(text))
    return {word for word in words if "KIN" in (_SHAPES.get(word), _SHAPES.get(f"{word}s"))}


def describe(text: str) -> tuple[set[str], set[str]]:
    """Its features, and its outline."""
    words = lowered_words(text)
    shapes = [_SHAPES.get(word) or _shape(word) for word in words]
    is_own = OF_ONESELF.search(text[:LONGEST_TEXT].lower()) is not None
    return _features(words, ["^", *shapes, "$"]), _outline(shapes or [""], is_own=is_own)


def features(text: str) -> set[str]:
    return describe(text)[0]


def _features(words: list[str], shapes: list[str]) -> set[str]:
    pairs = list(map("_".join, pairwise(shapes)))
    return {
        *words,
        *[word[:STEM_LETTERS] + "-" for word in words if len(word) >= STEM_LETTERS],
        *["-" + word[-3:] for word in words if len(word) > STEM_LETTERS],
        *map(" ".join, pairwise(["^", *words, "$"])),
        *shapes,
        *pairs,
        *map("_".join, zip(pairs, shapes[2:], strict=False)),
    }


def _outline(shapes: list[str], *, is_own: bool) -> set[str]:
    """Who a sentence speaks of and how it opens and ends. These count alike at any length."""
    person = next(filter(_PERSONS.__contains__, shapes), "")
    return {
        f"#opens {shapes[0]}",
        f"#opens {'_'.join(shapes[:2])}",
        f"#person {person} {shapes[-1] == '?'}",
        f"#words {len(shapes).bit_length()}",
        f"#self {is_own}",
        *[f"#has {shape}" for shape in _TELLING.intersection(shapes)],
    }


def _shape(word: str) -> str:
    if word[0].isdigit():
        return "0"
    return "ED" if word.endswith("ed") else "ING" if word.endswith("ing") else "X"
