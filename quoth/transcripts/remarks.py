"""Which of the things that an agent says between its tool calls are worth keeping.

Most only say what it will do next. Some say what it has found, and the final reply may be "Fixed."
"""

import re

FEWEST_WORDS, FEWEST_OF_A_CAUSE = 10, 4

_CLAUSE_END = re.compile(
    r"(?i)(?<=[.!?:])\s+|[\n。\uff1a]|(?:[,;]| [-\u2014]|\u2014) ?(?:so |and )?(?=let me|i'll)"
)
_LOOKS_AHEAD = re.compile(
    r"(?i)(?:(?:now|next|first|then|so|ok|okay|finally|also),? )*"
    r"(?:let(?: me|'s)|time to|going to|i(?:'ll| will| need to| want to| should| can now)"
    r"|i(?:'m| am) (?:\w+ )?\w+ing|(?:\w+ing|check|run|update) (?:the|a|an|all|it|for|at|into))\b"
)
_EXPLAINS = re.compile(
    r"(?i)\b(?:because|caus\w+|due to|culprit|why|turns out|comes from|found (?:it|the)"
    r"|(?:bug|problem|issue|reason)(?: here)?(?: is| was|:))"
)
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[^\s\u3040-\u9fff]+")  # Some scripts have no spaces.


def tells_something(remark: str) -> bool:
    """Whether enough is left of it without its questions and its plans."""
    clauses = _CLAUSE_END.split(remark[:4000].replace("\u2019", "'"))
    told = " ".join(one for one in clauses if not (_LOOKS_AHEAD.match(one) or one.endswith("?")))
    return len(_WORD.findall(told)) >= (
        FEWEST_OF_A_CAUSE if _EXPLAINS.search(told) else FEWEST_WORDS
    )
