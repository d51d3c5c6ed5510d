"""Spot a stated preference or a standing instruction, with no model.

The rules are narrow on purpose: a missed preference is still found as a message, while a wrong one
is repeated to an agent as fact. They read English, and only plain sentences in the first person.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from .passages import split_sentences
from .terms import query_terms

LONGEST_TEXT = 4000  # Beyond this it is pasted material, and its "I" is someone else.
LONGEST_SENTENCE = 200


@dataclass(frozen=True, slots=True)
class Statement:
    start: int
    end: int
    topic: str
    """The part of a fact's key that follows its subject, such as `diet`."""
    value: str
    """The same for two statements that say the same thing."""


_DIETS = "vegetarian|vegan|pescatarian|pescetarian"
_LANGUAGE = (
    "(?P<value>english|spanish|french|german|italian|portuguese|dutch|polish|russian|ukrainian"
    "|turkish|arabic|hebrew|hindi|chinese|mandarin|japanese|korean|vietnamese|thai|indonesian"
    "|swedish|danish|norwegian|finnish|greek|czech|romanian|hungarian|catalan)"
)
_REPLY = "answer|reply|respond|write|speak|talk"
_ORDERS = (
    f"{_REPLY}|use|run|ask me|call me|include|add|format|address me|commit|push|send|mention"
    "|suggest|recommend|cite|explain|translate|show me|give me"
    "|keep (?:your|answers|replies|responses)"
)
_LEAD = (
    r"(?:(?:oh|ok|okay|also|and|but|so|well|actually|btw|fyi|by the way|remember|please)\W+){0,3}"
)
_I_AM = r"i(?:'m| am)(?: now| still| actually| also| strictly| very| severely| badly)*"
_VAGUE = "it|that|this|them|those|these|you|what|when|how|if|much|any ?more"
_THING = rf"(?!(?:{_VAGUE})\b)\w[\w' +#./-]{{1,60}}?"
_END = r"(?=\s*(?:[,;.!(\u2014]|$)| (?:and|but|so|because|now|any ?more|these days|by the way)\b)"
_WILL = r"(?:from now on|going forward|in (?:the )?future)\W+(?:please )?"
_ALWAYS = rf"(?:{_WILL}(?:always )?|always )"
_ORDER = rf"(?P<about>(?:{_ORDERS})\b.{{2,80}}?)[.!]*$"
_ABOUT, _VALUE = f"(?P<about>{_THING}){_END}", f"(?P<value>{_THING})"
_DIET = f"(?:an? )?(?P<value>{_DIETS})"
_NAME = r"(?P<value>(?-i:[A-Z])[\w' -]{1,40}?)"
_I_PREFER = "i (?:now |always |usually |much |strongly )?prefer"

# Each rule's topic. `about` joins the topic, and `value` and `no` make the value.
_RULES = [
    (topic, re.compile(_LEAD + pattern, re.IGNORECASE))
    for topic, pattern in [
        ("diet", rf"(?:{_I_AM}|i(?:'ve| have) (?:gone|become)) {_DIET}{_END}"),
        ("diet", rf"{_I_AM} (?P<no>no longer|not(?=.*any ?more)) {_DIET}\b"),
        ("allergy", rf"{_I_AM} (?P<no>not |no longer )?allergic to {_ABOUT}"),
        ("food", rf"i (?P<no>don't|do not|never|can't|cannot) (?:eat|drink) {_ABOUT}"),
        ("name", rf"(?:my name is|(?:you can |just )?call me) {_NAME}{_END}"),
        ("favorite", rf"my (?:new )?favou?rite (?P<about>\w+(?: \w+)?) is (?:now )?{_VALUE}{_END}"),
        ("preference", rf"{_I_PREFER} (?P<about>{_VALUE}(?: (?:over|to) {_THING})?){_END}"),
        ("instruction.language", rf"{_ALWAYS}(?:{_REPLY})(?: to)?(?: me)? in {_LANGUAGE}\b"),
        ("instruction", rf"(?:{_ALWAYS}|(?:{_WILL})?(?P<no>never |don't ever )){_ORDER}"),
        ("instruction", rf"{_WILL}(?P<no>don't |do not ){_ORDER}"),
    ]
]
_HINT = re.compile(
    rf"(?i){_DIETS}|allergic| eat | drink |name is|call me|favou?rite|prefer|always|never|ever "
    r"|now on|going forward|future"
)
_NOT_MEANT = re.compile(
    r"(?i)\?|\b(?:if|unless|kidding|joking|maybe|i wish|this time|today|tonight)\b"
)
_NOT_THEIRS = re.compile(
    r"(?s)```.*?(?:```|$)|\"[^\"]*\"|\u201c[^\u201d]*\u201d|(?m:^\s*>[^\n]*)|(?m::\s*$).*"
)
_NOT_A_NAME = re.compile(r"(?i)(?:mon|tues|wednes|thurs|fri|satur|sun)day|asap|back|later|tomorrow")
_LESSON = re.compile(r"(?i)(?:lesson(?: learned)?:|next time\b|from now on\b|in (?:the )?future\b)")


def find_statements(text: str) -> Iterator[Statement]:
    if len(text) > LONGEST_TEXT or not _HINT.search(text):
        return
    borrowed = [found.span() for found in _NOT_THEIRS.finditer(text)]
    for start, end in split_sentences(text):
        sentence = text[start:end].replace("\u2019", "'")
        if len(sentence) > LONGEST_SENTENCE or _NOT_MEANT.search(sentence):
            continue
        if not any(first <= start < last for first, last in borrowed) and (read := _read(sentence)):
            yield Statement(start, end, *read)


def find_lessons(text: str) -> Iterator[tuple[int, int]]:
    """The sentences of a recorded mistake that say what to do another time."""
    if len(text) <= LONGEST_TEXT:
        yield from (span for span in split_sentences(text) if _LESSON.match(text, *span))


def _read(sentence: str) -> tuple[str, str] | None:
    for topic, rule in _RULES:
        if found := rule.match(sentence):
            parts = {name: value or "" for name, value in found.groupdict().items()}
            if topic == "name" and _NOT_A_NAME.fullmatch(parts["value"]):
                return None
            # Sorted, so that "tea over coffee" and "coffee over tea" are about one thing.
            about = "_".join(sorted(query_terms(parts.get("about", "")))[:8])
            value = " ".join(["not"] * bool(parts.get("no")) + query_terms(parts.get("value", "")))
            return f"{topic}.{about}"[:150].rstrip("."), value or "yes"
    return None
