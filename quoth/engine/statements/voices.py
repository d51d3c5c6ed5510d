"""Whose "I" a message speaks with: its sender's, or that of a quotation, a letter or a role."""

import re
from collections.abc import Iterable

from ..text.passages import Span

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
    r"(?im):\s*$|^[ \t]*(?:-{3,}|(?:from|to|subject): |dear \w|to whom it may concern)"
    rf"|\bforwarded\b|\b(?:sent|wrote|received|got)(?: me)? this\b|\bthis (?:{_WRITING})[.!]"
    rf"|\b(?:{_WRITING})\b[^.!?\n]{{0,60}}(?:(?<!note):|\b(?:says|reads|below|follows)\b)"
    rf"|\b(?:here(?:'s| is| are)|this is|i (?:got|received|found|pasted?|copied)|sent me)\b"
    rf"[^.!?\n]{{0,40}}\b(?:{_WRITING})\b"
    r"|\b(?:says|said|wrote|writes|reads|asked|quote)(?::| this\b)"
    rf"|\b(?:{_WORK})(?: [^.!?\n]{{0,30}})?(?::|\bthe following\b)"
    r"|^(?!(?:(?:\w+ )?note|ps|fyi|btw|also|update|important|remember|correction)\b)"
    r"(?-i:[A-Z])\w{1,20}(?: \w{1,20})?: "  # A line of a transcript.
)
# A short line that points at something, with that something on the lines below it.
_POINTS_BELOW = re.compile(
    r"(?i)\A[^\n]{0,160}\b(?:this|these|the following|below)\b"
    r"(?! (?:morning|afternoon|evening|week|weekend|month|year|days|repo|project|codebase)\b)"
    r"[^\n.!?]{0,60}[.!?]*[ \t\r]*(?=\n\s*\S)"
)
# These show that the whole message is material, wherever they stand.
_MATERIAL = re.compile(
    rf"(?im)\b(?:{_WORK}) (?:(?:this|that|the) (?:\w+ )?(?:{_WRITING})\b|the above\b)"
    r"|\b(?:translate|proofread|rewrite|reword|rephrase|paraphrase) (?:this|that|it)\b"
    r"|^[ \t]*(?:yours (?:sincerely|faithfully|truly)|sincerely(?: yours)?),"
    r"|^[ \t]*(?:(?:best|kind|warm) (?:regards|wishes)|regards|love),?[ \t\r]*\n[ \t]*\w"
)
_PLAY = re.compile(
    r"(?i)(?<!don't )(?<!not )\bpretend\b|\brole[- ]?play|\b(?:in|my) character\b|\bmake[- ]believe"
    r"|\blet'?s (?:play|imagine|say)\b|\b(?:i'll|i will|i'm going to) (?:play|be) (?:an?|the)\b"
    r"|\bi'm playing (?:an?|the)\b|\bplay(?:ing)? the (?:role|part)\b|\b(?:dungeon|game) master\b"
    r"|\byou(?:'re| are| be) (?:an?|the) [^.!?\n]{1,40} and i(?:'m| am) (?:an?|the|your)\b"
    r"|\b(?:improv\b|game time\b|text adventure|interactive (?:story|fiction)|mock interview)"
    r"|\blet'?s (?:do|start|try|run) (?:an?|some) (?:\w+ )?(?:scene|game|scenario|story)\b"
    r"|\bi(?:'?m| am) (?:an?|the) [^.!?\n]{1,30}\b(?:you'?re|you are|ur|you be) (?:the|my)\b"
    r"|\byou(?:'re| are) (?:an?|the) [^\n]{1,80}\bi(?:'m| am) (?-i:[A-Z])[\w ]{1,30}, (?:an?|the)\b"
)
_SUPPOSED = re.compile(
    r"(?im)(?:^|[.!?] )(?:(?:now|just|please|ok|okay),? )?(?:imagine|suppose|assume|picture this)\b"
    r"|\bhypothetical|\bin (?:this|our|the|my) (?:story|game|scene|scenario|novel|campaign|dream)\b"
    r"|\bwrite (?:me )?(?:an?|the) [^.!?\n]{0,40}\b(?:as|from|voice|first person|monologue)\b"
)
_PERSONA = re.compile(
    r"(?i)\b(?:act(?:ing)? (?:as|like)|you(?:'re| are)(?: now)? (?:an?|the|my))\b"
)
_PLAY_ENDS = re.compile(
    r"(?i)\b(?:(?:stop|end|quit|done|enough|finished|no more)\b[^.!?\n]{0,20}"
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
    """The stretches whose words are not the sender's own."""
    text = _ABOUT_SELF.sub(lambda found: f"{found[0][:-1]},", _plain(text))
    starts = [found.start() for cue in (_PASTED, _SUPPOSED, _PLAY) if (found := cue.search(text))]
    starts += [found.end() for found in _POINTS_BELOW.finditer(text)]
    rest = [(min(starts), len(text))] if starts else []
    return [found.span() for found in _QUOTED.finditer(text)] + rest


def may_be_another(text: str) -> bool:
    """Whether something anywhere in it casts doubt on what it says of its sender."""
    return bool(_MATERIAL.search(text) or _PLAY.search(_plain(text)))


def casts_a_role(text: str) -> bool:
    """The assistant is given a part. A diet stated to it is still true, but a name may not be."""
    return bool(_PERSONA.search(_plain(text)))


def is_in_role(earlier: Iterable[str]) -> bool:
    """Whether the sender's earlier turns, latest first, began a role play that still goes on."""
    for text in map(_plain, earlier):
        if _PLAY_ENDS.search(text):
            return False
        if _PLAY.search(text):
            return True
    return False


def _plain(text: str) -> str:
    return text.replace("\u2019", "'")
