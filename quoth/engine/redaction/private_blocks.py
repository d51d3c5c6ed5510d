"""`<private>` blocks, told apart from text that only mentions the tag.

A tag is judged by the words beside it alone, so a slice of a text reads as the whole did.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

_TAG = re.compile(r"<(/?)private(?:\s[^<>=]{0,40}=[^<>]{0,200})?\s{0,8}>", re.IGNORECASE)
_REACH = 160

_QUOTES = {
    "``",
    '""',
    "''",
    "\u201c\u201d",
    "\u2018\u2019",
    "«»",
    "„\u201c",
    "「」",
    "()",
    "[]",
    "//",
}
# All that stands between the tags in "`<private>…</private>`" and "<private> and </private>".
_NOTHING = re.compile(r"(?i)[\s.…,/]*+(?:(?:and|or|to|tags?)[\s.…,]*+)*")
_ENDS_WORD = re.compile(r"""[.,;:!?)\]}|*_"'`。、\uff0c]++(?:\s|\Z)|'s\b|-tag|:\d|["'`][,;:)\]}]""")
_BEFORE_NAME = re.compile(  # What makes the next word the name of a thing.
    r"(?i)(?:\b(?:the|an?|any|each|every|unclosed|opening|closing|literal|tag|word|string|as"
    r"|(?:print|show|display|log|output|emit|return|render|mention|contain)(?:s|ed|ing|ged)?"
    r"|says|sees?|saw|seeing|writes|puts|inserts)|=|->)\s+\Z"
)
_AFTER_NAME = re.compile(  # What shows that it is the subject of a sentence.
    r"(?i)\s+(?:(?:tag|block|marker|placeholder|element|section|label|wrapper|keyword|token"
    r"|member|field|entrie)s?"
    r"|is|was|means|marks|hides|appears|shows|stands|replaces|indicates|starts|opens|does|can"
    r"|in place|instead)\b(?!:)"
)
_GOES_ON = re.compile(  # A sentence that carries on past it.
    r"\s+(?:in|on|at|for|to|from|with|by|and|or|but|so|when|whenever|where|wherever|which|if"
    r"|unless|because|rather|around|before|after|everywhere|here|there|too|again|as"
    r"|statt|anstelle|für|im|au|à|dans|pour|en|para|por|al|invece|вместо)\b"
)
_NEW_STATEMENT = re.compile(r"(?i)\s+(?:my|our|i|we|is (?:this|it))\b")
_TAKES_OBJECT = re.compile(  # As in "names turn into <private>", where nobody speaks of themselves.
    r"(?i)(?!.*\b(?:my|our|i|we)\b)(?:.*\b(?:into|with|by|just|only|becomes?)"
    r"|(?:(?:what|why|how|when|where) )?(?:is|was|does|can)|#+) +"
)
# A name that a log has hidden, as in "Connection to <private> failed".
_BEFORE_HIDDEN = re.compile(
    r"(?i)(?!.*\b(?:my|our|i|we)\b).*\b(?:to|from|of|for|at|on|user|host|file|path|process|device"
    r"|account|client|peer|network|request|query) "
)
_HAPPENED = re.compile(r" (?:[a-z]{2,20}ed|has|had|will|could|cannot|did|not)\b")
# Chinese and Japanese, which put no spaces round the tag.
_SHOWS = re.compile(r"(?:显示|顯示|打印|输出|輸出|出现|出現|变成|變成|替换)[为為成了]? ?\Z")
_NAMED = re.compile(r" ?(?:标签|標籤|而不是|是什么|是什麼|タグ|と表示|と出|とは|が表示|に置き換)")
_LOG = re.compile(r"\d\d:\d\d:\d\d|[:=] ?<private>[ \t]*\r?\n", re.IGNORECASE)


class PrivateBlock(NamedTuple):
    start: int
    end: int
    is_closed: bool


def find_private_blocks(text: str) -> Iterator[PrivateBlock]:
    """They may nest. One that is never closed runs to the end of the text."""
    waiting: list[re.Match[str]] = []
    openings: list[re.Match[str]] = []  # Those of the waiting that are more than a mention.
    for tag in _TAG.finditer(text):
        if _is_quoted(text, tag):
            continue
        if not tag[1]:
            waiting.append(tag)
            openings += [] if _is_mention(text, tag) else [tag]
        elif waiting:
            # A mention inside a block does not take the block's closing tag.
            first = openings.pop() if openings else waiting[-1]
            only_named = first is waiting[-1] and _only_names_both(text, first, tag)
            while waiting.pop() is not first:
                pass
            if not only_named:
                yield PrivateBlock(first.start(), tag.end(), is_closed=True)
    if openings:
        yield PrivateBlock(openings[0].start(), len(text), is_closed=False)


def unclosed_block(text: str) -> PrivateBlock | None:
    return next((block for block in find_private_blocks(text) if not block.is_closed), None)


def unclosed_length(text: str) -> int:
    """How many characters a block that is never closed takes with it."""
    block = unclosed_block(text)
    return block.end - block.start if block else 0


def _sides(text: str, tag: re.Match[str]) -> tuple[str, str]:
    return text[max(tag.start() - _REACH, 0) : tag.start()], text[tag.end() : tag.end() + _REACH]


def _is_quoted(text: str, tag: re.Match[str]) -> bool:
    before, after = _sides(text, tag)
    return before[-1:] == after[:1] == "`"


def _only_names_both(text: str, opening: re.Match[str], closing: re.Match[str]) -> bool:
    """As in "start with <private> and end with </private>"."""
    if _NOTHING.fullmatch(text, opening.end(), closing.start()):
        return True
    before, after = _sides(text, closing)
    is_named = (
        before[-1:] + after[:1] in _QUOTES
        or _BEFORE_NAME.search(before)
        or re.search(r"(?i)\b(?:with|by|and|until|matching) \Z", before)
    )
    return bool(is_named) and _is_mention(text, opening)


def _is_mention(text: str, tag: re.Match[str]) -> bool:
    """The tag is used as a word: the sentence, log line or code goes on around it.

    In doubt it opens a block. The writer is told of a removal, and would not be told of a leak.
    """
    before, after = _sides(text, tag)
    if before[-1:] + after[:1] in _QUOTES or (before[-1:].isalnum() and tag[0] == "<Private>"):
        return True
    if not after.strip() or after.lstrip().startswith(("|", "```\n", "```\r")):
        return True
    line = before.rpartition("\n")[2]
    if line.count("`") % 2 and after.partition("\n")[0].count("`") % 2:  # In a span of code.
        return True
    if _SHOWS.search(line) or _NAMED.match(after):
        return True
    if _HAPPENED.match(after) and _BEFORE_HIDDEN.fullmatch(line):
        return True
    if not after[0].isspace():
        return bool(_ENDS_WORD.match(after)) and bool(line.strip() or after[0] != ":")
    if _NEW_STATEMENT.match(after):
        return False
    if line.endswith("=") or _AFTER_NAME.match(after) or _BEFORE_NAME.search(before):
        return True
    if line.rstrip().endswith(":"):
        return bool(_LOG.search(before) or _LOG.search(after))
    in_a_sentence = line.rstrip(" \t,")[-1:].isalnum()
    goes_on = in_a_sentence and (_GOES_ON.match(after) or _LOG.search(line))
    return bool(goes_on or _TAKES_OBJECT.fullmatch(line))
