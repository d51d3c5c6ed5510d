"""Spot a stated preference or a standing instruction, with no model.

The rules are narrow on purpose: a missed preference is still found as a message, while a wrong one
is repeated to an agent as fact. They read English, and only plain sentences in the first person.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ..statements.voices import borrowed_spans, casts_a_role, may_be_another
from ..text.passages import split_sentences
from ..text.terms import query_terms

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
_NAME = r"(?P<value>[^\W\d][\w' -]{1,40}?)"
_I_PREFER = "i (?:now |always |usually |much |strongly )?prefer"

# Each rule's topic. `about` joins the topic, and `value` and `no` make the value.
_RULES = [
    (topic, re.compile(_LEAD + pattern, re.IGNORECASE))
    for topic, pattern in [
        ("diet", rf"(?:{_I_AM}|i(?:'ve| have) (?:gone|become)) {_DIET}{_END}"),
        ("diet", rf"{_I_AM} (?P<no>no longer|not(?=.*any ?more)) {_DIET}\b"),
        ("allergy", rf"{_I_AM} (?P<no>not |no longer )?allergic to {_ABOUT}"),
        (
            "allergy",
            rf"i(?: have|'ve got) an? (?:severe |mild |serious )?(?P<about>\w+) allergy{_END}",
        ),
        ("food", rf"i (?P<no>don't|do not|never|can't|cannot) (?:eat|drink) {_ABOUT}"),
        (
            "name",
            rf"(?:my name is|(?:you can |just )?call me) {_NAME}(?:{_END}|(?= from | please))",
        ),
        ("favorite", rf"my (?:new )?favou?rite (?P<about>\w+(?: \w+)?) is (?:now )?{_VALUE}{_END}"),
        ("preference", rf"{_I_PREFER} (?P<about>{_VALUE}(?: (?:over|to) {_THING})?){_END}"),
        ("instruction.language", rf"{_ALWAYS}(?:{_REPLY})(?: to)?(?: me)? in {_LANGUAGE}\b"),
        ("instruction", rf"(?:{_ALWAYS}|(?:{_WILL})?(?P<no>never |don't ever )){_ORDER}"),
        ("instruction", rf"{_WILL}(?P<no>don't |do not ){_ORDER}"),
    ]
]
_HINT = re.compile(
    rf"(?i){_DIETS}|allerg| eat | drink |name is|call me|favou?rite|prefer|always|never|ever "
    r"|now on|going forward|future"
)
_NOT_MEANT = re.compile(
    r"(?i)\?|\b(?:if|unless|kidding|joking|maybe|i (?:wish|hope|think|guess)"
    r"|this time|today|tonight)\b"
)
_NOT_A_NAME = re.compile(
    r"(?i)\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun)days?|mon|tues?|wed|thu|thurs|fri"
    r"|sat|asap|back|later|tomorrow|now|soon|next|first|anytime|noon|morning|afternoon|evening|night"
    r"|christmas|easter|january|february|march|july|september|october|november|december"
    r"|crazy|not|on|at|in|when|after|before|please|wrong|[ap]m)\b|\d|'s\b"
)
_PARTICLES = frozenset("al bin da de del della den der di dos du el la le van von".split())
_LEADING = re.compile(_LEAD, re.IGNORECASE)
_STATE = rf"(?:also |severely |very |not |no longer )*(?:allergic to|(?:an? )?(?:{_DIETS})\b)"
_NEXT_CLAUSE = re.compile(
    r"(?i)(?:[,;] (?:and |but )?| (?:and|but) )"
    rf"(?=(?:also )?(?:i|my|call me)\b|(?P<state>{_STATE}))"
)
_LIST_ENDS = re.compile(rf"(?i)\b(?:so|because|since|which|please)\b|{_NEXT_CLAUSE.pattern[4:]}")
_ASIDE = re.compile(r"(?i)\b(?:any ?more|now|these days|by the way|though|too|after all)\b")
_VITAL = re.compile(r"(?i)allerg|intoleran|anaphyla|co?eliac|epi-?pen|\bname is\b|\bcall me\b")
_LESSON = re.compile(r"(?i)(?:lesson(?: learned)?:|next time\b|from now on\b|in (?:the )?future\b)")


def find_statements(text: str) -> Iterator[Statement]:
    if len(text) > LONGEST_TEXT or not _HINT.search(text):
        return
    borrowed = borrowed_spans(text)
    for start, end in split_sentences(text):
        sentence = text[start:end].replace("\u2019", "'")
        if len(sentence) > LONGEST_SENTENCE or _NOT_MEANT.search(sentence):
            continue
        if any(first <= start < last for first, last in borrowed):
            continue
        for first, last, topic, value in _clauses(sentence):
            is_doubtful = may_be_another(text) or (topic == "name" and casts_a_role(text))
            if topic.startswith("instruction") or not is_doubtful:
                yield Statement(start + first, start + last, topic, value)


def find_lessons(text: str) -> Iterator[tuple[int, int]]:
    """The sentences of a recorded mistake that say what to do another time."""
    if len(text) <= LONGEST_TEXT:
        yield from (span for span in split_sentences(text) if _LESSON.match(text, *span))


def _clauses(sentence: str) -> Iterator[tuple[int, int, str, str]]:
    """Each thing that a sentence states is a fact of its own, so that one can change alone."""
    if not (whole := _read(sentence)):
        return
    start, subject = 0, ""
    if not whole[0].startswith("instruction"):
        lead = _LEADING.match(sentence)
        for joint in _NEXT_CLAUSE.finditer(sentence, lead.end() if lead else 0):
            following = "I'm " if joint["state"] else ""
            own = _read(subject + sentence[start : joint.start()])
            if own and (rest := _read(following + sentence[joint.end() :])):
                yield start, joint.start(), *own
                start, subject, whole = joint.end(), following, rest
    yield start, len(sentence), *whole


def _read(clause: str) -> tuple[str, str] | None:
    for topic, rule in _RULES:
        if found := rule.match(clause):
            parts = {name: value or "" for name, value in found.groupdict().items()}
            if topic == "name" and not _is_name(parts["value"]):
                return None
            # Sorted, so that "tea over coffee" and "coffee over tea" are about one thing.
            about = "_".join(sorted(query_terms(_subject(topic, found)))[:8])
            value = " ".join(["not"] * bool(parts.get("no")) + query_terms(parts.get("value", "")))
            return f"{topic}.{about}"[:150].rstrip("."), value or "yes"
    return None


def _subject(topic: str, found: re.Match[str]) -> str:
    """A later statement replaces the whole clause, so its subject must cover all that matters."""
    about, rest = found.groupdict().get("about") or "", found.string[found.end() :]
    if _VITAL.search(rest):
        return f"{about} {rest}"
    if topic not in ("allergy", "food"):
        return about
    listed = _LIST_ENDS.split(rest, maxsplit=1)[0]  # The rest of "peanuts, eggs and shellfish".
    is_remark = found.groupdict().get("no") and not re.search(
        r"\b(?:and|or|but|just|only)\b", listed
    )
    return about if is_remark and topic == "allergy" else f"{about} {_ASIDE.sub('', listed)}"


def _is_name(words: str) -> bool:
    """Unlike the rest of "call me Friday morning" and "my name is spelled wrong"."""
    is_capitalized = all(word[0].isupper() or word in _PARTICLES for word in words.split())
    return is_capitalized and not _NOT_A_NAME.search(words)
