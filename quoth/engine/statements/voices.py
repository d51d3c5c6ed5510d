"""Whose "I" a message speaks with: its sender's, or that of a quotation, a letter or a role.

Most patterns read text in lower case, with one `\\b` before all their words. `re` can then pass
over an alternative by its first letter, which is several times quicker than ignoring case.
"""

import re
from collections.abc import Iterable

from ..text.passages import Span
from ..text.spelling import lower

LONGEST_CUE = 600  # A role play is proposed or ended at the start of a turn.

_QUOTED = re.compile(
    r"(?s)```.*?(?:```|$)|\"[^\"]*\"|[\u201c\u201e][^\u201c\u201d]*[\u201c\u201d]|«[^«»]*»"
    r"|(?<!\w)['\u2018](?=\w)(?:[^'\u2018\u2019]|['\u2019](?=\w))*+['\u2019]|(?m:^\s*>[^\n]*)"
)
_WRITING = (
    "letter|e-?mail|message|note|text|post|review|form|transcript|story|script|poem|essay|bio|draft"
    "|sentences?|paragraph|passage|dialog(?:ue)?|scene|example|template|complaint|ticket|card"
)
_WORK = (
    "translate|proofread|summari[sz]e|rewrite|reword|rephrase|paraphrase|correct|edit|fix|check"
    "|improve|shorten|read|repeat|analy[sz]e|reply to|respond to|answer"
)
# All that comes after one of these is someone else's.
_PASTED = re.compile(
    r"(?m):\s*$|^[ \t]*(?:-{3,}|(?:from|to|subject): |dear \w|to whom it may concern)"
    rf"|\b(?:forwarded\b|(?:sent|wrote|received|got)(?: me)? this\b|this (?:{_WRITING})[.!]"
    rf"|(?:{_WRITING})\b[^.!?\n]{{0,60}}(?:(?<!note):|\b(?:says|reads|below|follows)\b)"
    r"|(?:here(?:'s| is| are)|this is|i (?:got|received|found|pasted?|copied)|sent me)\b"
    rf"[^.!?\n]{{0,40}}\b(?:{_WRITING})\b"
    r"|(?:says|said|wrote|writes|reads|asked|quote)(?::| this\b)"
    rf"|(?:{_WORK})(?: [^.!?\n]{{0,30}})?(?::|\bthe following\b))"
)
_TRANSCRIPT_LINE = re.compile(
    r"(?m)^(?!(?i:(?:\w+ )?note|ps|fyi|btw|also|update|important|remember|correction)\b)"
    r"[A-Z]\w{1,20}(?: \w{1,20})?: "
)
# A short line that points at something, with that something on the lines below it.
_POINTS_BELOW = re.compile(
    r"\A[^\n]{0,160}\b(?:this|these|the following|below)\b"
    r"(?! (?:morning|afternoon|evening|week|weekend|month|year|days|repo|project|codebase)\b)"
    r"[^\n.!?]{0,60}[.!?]*[ \t\r]*(?=\n\s*\S)"
)
# These show that the whole message is material, wherever they stand.
_MATERIAL = re.compile(
    rf"(?m)\b(?:(?:{_WORK}) (?:(?:this|that|the) (?:\w+ )?(?:{_WRITING})\b|the above\b)"
    r"|(?:translate|proofread|rewrite|reword|rephrase|paraphrase) (?:this|that|it)\b)"
    r"|^[ \t]*(?:(?:yours (?:sincerely|faithfully|truly)|sincerely(?: yours)?),"
    r"|(?:(?:best|kind|warm) (?:regards|wishes)|regards|love),?[ \t\r]*\n[ \t]*\w)"
)
_PLAY = re.compile(
    r"\b(?:pretend\b(?<!don't pretend)(?<!not pretend)|role[- ]?play|in character\b|my character\b"
    r"|make[- ]believe|let'?s (?:play|imagine|say)\b"
    r"|i(?:'ll| will|'m going to) (?:play|be) (?:an?|the)\b|i'm playing (?:an?|the)\b"
    r"|play(?:ing)? the (?:role|part)\b|dungeon master\b|game master\b"
    r"|you(?:'re| are| be) (?:an?|the) [^.!?\n]{1,40} and i(?:'m| am) (?:an?|the|your)\b"
    r"|improv\b|game time\b|text adventure|interactive (?:story|fiction)|mock interview"
    r"|let'?s (?:do|start|try|run) (?:an?|some) (?:\w+ )?(?:scene|game|scenario|story)\b"
    r"|i(?:'?m| am) (?:an?|the) [^.!?\n]{1,30}\b(?:you'?re|you are|ur|you be) (?:the|my)\b)"
)
_NAMED_PART = re.compile(
    r"(?i)\byou(?:'re| are) (?:an?|the) [^\n]{1,80}"
    r"\bi(?:'m| am) (?-i:[A-Z])[\w ]{1,30}, (?:an?|the)\b"
)
_SUPPOSED = re.compile(
    r"(?m)(?:^|[.!?] )(?:(?:now|just|please|ok|okay),? )?(?:imagine|suppose|assume|picture this)\b"
    r"|\b(?:hypothetical"
    r"|in (?:this|our|the|my) (?:story|game|scene|scenario|novel|campaign|dream)\b"
    r"|write (?:me )?(?:an?|the) [^.!?\n]{0,40}\b(?:as|from|voice|first person|monologue)\b)"
)
_PERSONA = re.compile(r"\b(?:act(?:ing)? (?:as|like)|you(?:'re| are)(?: now)? (?:an?|the|my))\b")
_PLAY_ENDS = re.compile(
    r"\b(?:(?:stop|end|quit|done|enough|finished|no more)\b[^.!?\n]{0,20}"
    r"\b(?:pretend|role[- ]?play|play|game)|out of character|ooc\b|in real life|back to reality)"
)
# A colon after one of these brings the sender's own words.
_ABOUT_SELF = re.compile(
    r"(?im)\b(?:about (?:me|myself|us)|(?:my|our) (?:\w+ )?(?:preferences|details|background"
    r"|situation|rules|conventions|restrictions|allergies|needs|setup)|(?:ground|house) rules"
    r"|keep in mind|(?:should|to) (?:know|remember)|remember this|for (?:context|the record)"
    r"|for future reference|from now on|going forward|heads[- ]up|standing \w+"
    r"|one (?:more )?thing|(?:a|quick|one) question"
    r"|new rule|^(?:context|background|reminder|rule|allergies|news|edit|oh))\b[^.!?:\n]{0,25}:"
)


def borrowed_spans(text: str) -> list[Span]:
    """The stretches whose words are not the sender's own, unless all of it `may_be_another`."""
    text, starts = _plain(text), []
    if ":" in text:
        text = _ABOUT_SELF.sub(lambda found: f"{found[0][:-1]},", text)
        starts += [found.start() for found in _TRANSCRIPT_LINE.finditer(text)]
    text = lower(text)
    starts += [found.start() for cue in (_PASTED, _SUPPOSED) if (found := cue.search(text))]
    if "\n" in text and (found := _POINTS_BELOW.match(text)):
        starts.append(found.end())
    rest = [(min(starts), len(text))] if starts else []
    return [found.span() for found in _QUOTED.finditer(text)] + rest


def may_be_another(text: str) -> bool:
    """Whether something anywhere in it casts doubt on what it says of its sender."""
    return bool(_MATERIAL.search(lower(text))) or _proposes_play(text)


def casts_a_role(text: str) -> bool:
    """The assistant is given a part. A diet stated to it is still true, but a name may not be."""
    return bool(_PERSONA.search(_lowered(text)))


def is_in_role(earlier: Iterable[str]) -> bool:
    """Whether the sender's earlier turns, latest first, began a role play that still goes on."""
    for text in earlier:
        if _PLAY_ENDS.search(_lowered(text)):
            return False
        if _proposes_play(text):
            return True
    return False


def _proposes_play(text: str) -> bool:
    lowered = _lowered(text)
    may_name_a_part = "you're " in lowered or "you are " in lowered
    return bool(_PLAY.search(lowered) or (may_name_a_part and _NAMED_PART.search(_plain(text))))


def _lowered(text: str) -> str:
    return lower(_plain(text))


def _plain(text: str) -> str:
    return text.replace("\u2019", "'")
