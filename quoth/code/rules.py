"""Forbidden and required phrases, matched on the lines that a change touches."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from .change import Change
from .diffs import FileChange, Line, lines_of
from .errors import CodeError
from .team import Rule

# Scripts that put no spaces between words give no sign of where one ends.
_LETTER = "[^\\W\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]"
# Inside an identifier, a word also ends at an underscore, at a digit, and where the case changes.
_WORD_EDGE = (
    f"(?:(?<!{_LETTER})|(?!{_LETTER})|(?<=_)|(?=_)|(?<=\\d)(?!\\d)|(?<!\\d)(?=\\d)"
    "|(?-i:(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])))"
)


class Breach(NamedTuple):
    path: str
    line: int | None = None
    """None where the fault is that a file lacks something."""
    code: str | None = None


def pattern(rule: Rule) -> re.Pattern[str]:
    """Case is ignored, and so is the amount of white space."""
    return _pattern(rule.phrase.strip(), rule.kind == "forbid")


@lru_cache(maxsize=1024)
def _pattern(phrase: str, is_forbidden: bool) -> re.Pattern[str]:
    """More than a word is taken as it is written, so that `eval(` spares `literal_eval(`."""
    if is_forbidden and re.fullmatch(r"\w+", phrase):
        return re.compile(f"(?={phrase}){_WORD_EDGE}{phrase}{_WORD_EDGE}", re.IGNORECASE)
    start = f"(?<!{_LETTER})" if re.match(_LETTER, phrase[:1]) else ""
    end = f"(?!{_LETTER})" if re.match(_LETTER, phrase[-1:]) else ""
    return re.compile(start + r"\s+".join(map(re.escape, phrase.split())) + end, re.IGNORECASE)


def coverage(rule: Rule, anchored: list[str]) -> Callable[[str], bool]:
    """Whether the rule applies to a path. `anchored` is where its decision's symbol is."""
    if not rule.paths:
        return anchored.__contains__ if rule.kind == "require" else lambda path: True
    globs = [glob.removeprefix(".") if glob.startswith("./") else glob for glob in rule.paths]
    only_exceptions = all(glob.startswith("!") for glob in globs)
    try:
        return GitIgnoreSpec.from_lines(["**"] * only_exceptions + globs).match_file
    except (ValueError, re.error):
        raise CodeError(f"The rule that {rule} has a glob that is not valid.") from None


def breaches(rule: Rule, anchored: list[str], change: Change) -> Iterator[Breach]:
    find = _added if rule.kind == "forbid" else _lost
    return find(rule, coverage(rule, anchored), change)


def _added(rule: Rule, covers: Callable[[str], bool], change: Change) -> Iterator[Breach]:
    """A line that is only moved, indented or given another ending within its file is not new."""
    deleted = [file for file in change.texts if file.new is None and covers(file.path)]
    carried = _tally([line for file in deleted for line in _matching(rule, file.changed("-"))])
    for file in change.texts:
        if file.new is None or not covers(file.new):
            continue
        added, old = file.changed("+"), _tally(_matching(rule, file.changed("-")))
        if file.old is None:  # It may be a rename, from a tool that knows none.
            old = carried
        elif not covers(file.old):
            added, old = _whole(change, file), Counter()
        for number, text in _matching(rule, added):
            old[_squeezed(text)] -= 1
            if old[_squeezed(text)] < 0:
                yield Breach(file.new, number, text)


def _lost(rule: Rule, covers: Callable[[str], bool], change: Change) -> Iterator[Breach]:
    """A file may not lose a line that has the phrase, and a new file must have one."""
    gained = _tally([line for file in change.texts for line in _matching(rule, file.changed("+"))])
    for file in change.texts:
        if file.new is None:
            continue
        if file.old and covers(file.old):
            removed, own = (_matching(rule, file.changed(mark)) for mark in "-+")
            lost = [line for line in removed if not gained[_squeezed(line[1])]] or removed
            kept = len(own) + (_tally(removed) & (gained - _tally(own))).total()
            for number, text in lost[: max(0, len(removed) - kept)]:
                yield Breach(file.new, number, text)
        elif covers(file.new):
            whole = _whole(change, file)
            if any(text.strip() for _, text in whole) and not _matching(rule, whole):
                yield Breach(file.new)


def _whole(change: Change, file: FileChange) -> list[Line]:
    return list(enumerate(lines_of(change.after(file) or b""), start=1))


def _matching(rule: Rule, lines: list[Line]) -> list[Line]:
    search = pattern(rule).search
    return [line for line in lines if search(line[1])]


def _tally(lines: list[Line]) -> Counter[str]:
    return Counter(_squeezed(text) for _, text in lines)


def _squeezed(text: str) -> str:
    return "".join(text.split())
