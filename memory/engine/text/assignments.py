"""Secrets that their setting gives away: a name, a header, a flag, a URL or a sentence."""

import re
from collections.abc import Iterator

from .credentials import SUFFIXES, Name, classify, is_code, is_placeholder, looks_random
from .secrets import Span

# A value is judged by this much of its start, which keeps the cost of a near-match constant.
_HEAD = 120

_QUOTE = r"""\\{0,3}["'`]"""
_LINK = re.compile(  # The end of a name, and what ties it to a value. Reads lower-case text.
    r"(?:pass(?:word|wd|phrase|code)?|pwd?|secret|token|key(?:_?id)?|auth(?:orization)?"
    rf"|credentials?|sig)(?:[_-]?(?:{SUFFIXES}|\d{{1,2}}))?(?P<name>)(?:"
    rf"(?P<sign>{_QUOTE}?\s{{1,40}}value: |:[ ]?[\w\[\]|&]{{3,20}} = |"
    rf"(?:{_QUOTE}\]?|\*\*)?[ \t]{{0,40}}+(?:=>|:=|={{1,3}}|:(?!:)(?:\*\*(?= ))?))[ \t]{{0,40}}+"
    r"|(?P<tag>>)(?=[^<\n]{1,200}+</)"
    r"|(?P<verb>(?: (?:for|to|of|on|at)(?: [^\s]{1,40}+){1,4}?)?"
    r"(?: (?:is|was)(?: now| still| set to)?:?| to|'s|:)) {1,2}+"
    r"| (?P<space>))".replace(f"{_QUOTE}?", f"(?:{_QUOTE})?")
)
_NAME_BACKWARDS = re.compile(r"(?:(?i:yek|nekot|terces) (?=[A-Za-z]))?[\w-]{1,60}", re.ASCII)
_QUOTED = re.compile(rf"""[bru]?({_QUOTE})((?:(?!\1)(?:\\.|[^\n]))*+)\1|[“‘]([^\n“”‘’]*+)[”’]""")
_BARE = re.compile(
    r"""(?:[^\s"'`&;,<\\\u3000-\u9fff\uff00-\uffef]|[&;,](?![\w ;.-]{1,30}=)|<(?!/|br)"""
    r"""|\\(?![nr"'\\])|["'](?=\w))++"""
)
_LINE_END = re.compile(r"[ \t]{0,40}(?:[\r\n#]|\\n|\Z)")
_SCHEME = re.compile(r"(?i:bearer|basic|token|bot|api-?key|negotiate|ntlm) +")

_PASSWORD = Name("password")
_SETTINGS = [  # A word that must be in the text, a pattern, and what its group holds.
    (word, re.compile(pattern), name)
    for word, pattern, name in [
        (
            "://",
            r"""://[^\s:/?#"'<>\0]{0,128}+:(?!\d{1,5}(?:[/?#,]|\\))((?:(?!://)[^\s"`]){1,256}?)"""
            r"""@(?=[\w\[${<\0/])(?![^\s@/?"',;]{0,128}+@)""",
            _PASSWORD,
        ),
        ("://", r"://([\w-]{20,200}+):?@", Name("token", 20)),
        ("@tcp(", r"(?<=\w):([^\s:]{1,128})@tcp\(", _PASSWORD),
        ("bearer", r"(?i:bearer) {1,4}([\w~+/-](?:[\w~+/=-]|\.(?=\w))*+)", Name("token", 12)),
        (
            "authorization",
            r"""(?i:authorization\\?["']?\]? ?[:=,] ?\\?["']?"""
            r"(?:bearer|basic|token|bot|api-?key|negotiate|ntlm)) {1,4}"
            r"((?![A-Z]?[a-z]{1,15}\b(?![_-]))(?:[\w~+/=|-]|[.:](?=\w))++)",
            Name("token"),
        ),
        ("curl", r"""\s(?:-u|--user)[ =]?["']?[\w.@-]{1,64}+:(?!\d+\s)([^\s"']++)""", _PASSWORD),
        ("mysql", r"""mysql[a-z]{0,6} [^\n|;]{0,120}?(?<= )-p["']?([^\s"'`]++)""", _PASSWORD),
        (
            " -",
            r"""(?:sshpass -p|docker login [^\n|;]{0,120}?(?<= )-p"""
            r"""|redis-cli [^\n|;]{0,120}?(?<= )-a) ["']?([^\s"'`]++)""",
            _PASSWORD,
        ),
        ("identified ", r"(?i:identified (?:with \w{1,40} )?by) '([^'\n]++)'", _PASSWORD),
        ("define(", r"""define\( ?["']\w{0,40}PASSWORD["'], ?["']([^"'\n]++)["']""", _PASSWORD),
    ]
]


def find_assigned(text: str) -> Iterator[Span]:
    lower = text.encode("ascii", "replace").lower().decode()  # `str.lower` may shift positions.
    done = 0
    for link in _LINK.finditer(lower):
        if link.start() >= done and (span := _value_after(text, link)):
            done = span[1]
            yield span
    for word, pattern, name in _SETTINGS:
        if word in lower:
            for match in pattern.finditer(text):
                if _is_literal_secret(name, match[1][:_HEAD]):
                    yield *match.span(1), name.kind


def field_kind(key: str, value: str | int) -> str | None:
    """The kind of secret that a JSON value is by virtue of its key, if any."""
    name = classify(key[-60:])
    if not name:
        return None
    if isinstance(value, int):
        return name.kind if name == _PASSWORD and value > 999 else None
    head = value[:_HEAD]
    if scheme := _SCHEME.match(head):
        head = head[scheme.end() :]
        name = Name(name.kind) if key.lower().endswith("authorization") else name
    return name.kind if _is_literal_secret(name, head) else None


def _value_after(text: str, link: re.Match[str]) -> Span | None:
    written = _name_before(text, link.start("name"))
    name = classify(written)
    if not name and written[-3:] == "key" and text[link.start() - 1 : link.start()] in ("?", "&"):
        name = Name("api_key", 20)
    if not name:
        return None
    if quoted := _QUOTED.match(text, link.end()):
        start, end = quoted.span(quoted.lastindex or 0)
        secret = _is_quoted_secret(name, written, link, text[start:end][:_HEAD])
        return (start, end, name.kind) if secret else None
    start = link.end() + text.startswith(('"', "'"), link.end())  # The text may be cut off.
    head = _bare_value(text, start, start + _HEAD)
    if not head or not _is_bare_secret(name, written, link, text, head):
        return None
    return start, start + len(_bare_value(text, start, len(text))), name.kind


def _name_before(text: str, end: int) -> str:
    backwards = _NAME_BACKWARDS.match(text[max(end - 70, 0) : end][::-1])
    return backwards[0][::-1] if backwards else ""


def _bare_value(text: str, start: int, stop: int) -> str:
    value = _BARE.match(text, start, stop)
    return value[0].rstrip(".,;:)]}?") if value else ""


def _is_literal_secret(name: Name, value: str) -> bool:
    if is_placeholder(value):
        return False
    return not name.shortest or (looks_random(value, name.shortest) and not is_code(value))


def _is_quoted_secret(name: Name, written: str, link: re.Match[str], value: str) -> bool:
    # In `input("Password: ") + "!"` the quote ends a string, and what follows it is code.
    if re.match(r"""[\s),;]|["']? ?[+.] |\+\w+\+$""", value):
        return False
    if " " in value and (name.kind != "password" or re.search(r"(?i)pass|[.:?]$", value)):
        return False
    sql_or_flag = written == "PASSWORD" or written.startswith("-")
    in_sentence = link["space"] is not None or link["verb"] == " to"
    if in_sentence and not sql_or_flag:
        name = Name(name.kind, max(name.shortest, 6))
    return _is_literal_secret(name, value)


def _is_bare_secret(name: Name, written: str, link: re.Match[str], text: str, value: str) -> bool:
    if is_placeholder(value) or is_code(value):
        return False
    flag = written.startswith("--")
    if link["space"] is not None and not flag:
        return name.kind == "password" and looks_random(value, 7) and value.isalnum()
    if looks_random(value, max(name.shortest, 6 if link["verb"] else 4)):
        return True
    if name.shortest:
        return False
    if value.isdigit():
        return len(value) >= 4 and link["verb"] != " to"
    if link["verb"] or value.startswith("-"):
        return False
    after = link.end() + len(value)
    if link["tag"] or (link["sign"] == "=" and link.end("sign") == link.end()):
        # `password=word` is a setting, unless it is an argument in a call.
        return written.isupper() or not (text.startswith((",", ")"), after) or "_" in value)
    lone_word = bool(re.fullmatch(r"[a-z-]{4,}", value) and _LINE_END.match(text, after))
    return name.kind == "password" and lone_word
