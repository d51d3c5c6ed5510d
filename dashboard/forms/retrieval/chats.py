"""A chat as people paste it: from a request, a log, a debugger or a transcript."""

import ast
import json
import re
from contextlib import suppress
from typing import Any

from django import forms
from django.core.exceptions import ValidationError

_ROLES = {
    **dict.fromkeys(("user", "human", "you", "me", "customer"), "user"),
    **dict.fromkeys(("assistant", "ai", "bot", "agent", "chatgpt", "claude"), "assistant"),
    **{role: role for role in ("system", "developer", "tool")},
}
_DATA = re.compile(r"\{|\[\s*[\[\]{]")
_NAME = r"[^\W\d_][\w.'-]{0,30}(?: [\w.'-]{1,30})??"
_LONGEST_LITERAL = 200_000  # Python's parser takes much memory for each character.
_EXAMPLE = "user: Where should we eat on Friday?\nassistant: Thai or Italian?\nuser: the first one"


class ChatField(forms.Field):
    """A list of messages, or turns that each begin with who spoke."""

    def __init__(self, **options: Any) -> None:
        box = forms.Textarea({"rows": 5, "spellcheck": "false", "placeholder": _EXAMPLE})
        super().__init__(required=False, widget=box, **options)

    def to_python(self, value: Any) -> Any:
        text = (value or "").replace("\r\n", "\n").strip()
        if not _DATA.match(text):
            return _turns(text)
        given = _data(text)
        return given.get("messages", [given]) if isinstance(given, dict) else given


def _data(text: str) -> Any:
    """JSON, JSON Lines, or what Python prints."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        with suppress(ValueError, RecursionError):
            return [json.loads(line) for line in text.split("\n") if line.strip()]
        if len(text) <= _LONGEST_LITERAL:
            with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
                return json.loads(json.dumps(ast.literal_eval(text)))
        raise ValidationError(f"This is not valid JSON. {error}.") from None


def _turns(text: str) -> list[dict[str, str]]:
    """Someone who opens the chat under their own name is the user, if an assistant answers."""
    roles, labels = _ROLES, [label.lower() for label in _label(_NAME).findall(text)]
    if _label(_NAME).match(text) and labels[0] not in roles:
        known = {roles[label] for label in labels if label in roles}
        if "assistant" in known and "user" not in known:
            roles = roles | {labels[0]: "user"}
        elif not known and labels.count(labels[0]) > 1:
            raise ValidationError("Say who is who: begin each turn with user: or assistant:.")
    opening, *rest = _label("|".join(map(re.escape, roles))).split(text)
    turns = [("user", opening)] * bool(opening) + list(zip(rest[::2], rest[1::2], strict=True))
    return [
        {"role": roles.get(who.lower(), "user"), "content": said.strip()} for who, said in turns
    ]


def _label(names: str) -> re.Pattern[str]:
    """As in `user:`, `**User:**`, `You said:` and `[10:02] user:`."""
    time = r"(?:\[\d[^\]\n]{0,40}\] )?"
    return re.compile(rf"(?im)^{time}(?:\*\*)?({names})(?: said)?(?::\*\*|\*\*:|:)[ \t]*")
