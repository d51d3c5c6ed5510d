"""Secrets that their setting gives away: a name, a header, a flag, a URL or a sentence."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .credentials import (
    SUFFIXES,
    Name,
    classify,
    fits,
    is_code,
    is_label,
    is_placeholder,
    looks_random,
)
from .foreign_passwords import PASSWORD_WORD
from .secrets import Removal

# A value is judged by this much of its start, which keeps the cost of a near-match constant.
_HEAD = 120

_QUOTE = r"""\\{0,3}["'`]"""
_LINK = re.compile(  # The end of a name, and what ties it to a value. Reads lower-case text.
    r"(?:pass(?:word|wd|phrase|code)?|pwd?|pin(?:[ _]code)?|secret|token|key(?:_?id)?"
    r"|auth(?:orization)?|credentials?|sig(?:nature)?)"
    rf"(?:[_-]?(?:{SUFFIXES}|\d{{1,2}}))?(?P<name>)(?:"
    rf"(?P<sign>(?:{_QUOTE})?\s{{1,40}}+value:|: ?[\w\[\]|&]{{3,20}}+ =(?= )| \[none\]:"
    rf"|(?:{_QUOTE}\]?|\*\*)?[ \t]{{0,40}}+(?:=>|:=|={{1,3}}|:(?!:)(?:\*\*(?= ))?))"
    r"""(?:\s{1,40}+(?=["']\w|[^\s:=]{0,40}\d[^\s:=]{0,80}+(?:\r?\n|\Z))"""
    r"| [|>]-?\r?\n {1,40}+|[ \t]{0,40}+)"
    r"""|(?P<argument>["'], ?)(?=["'])"""
    r"|(?P<tag>>)(?=[^<\n]{1,200}+</)"
    r"|(?P<verb>(?: (?:for|to|of|on|at)(?: \S{1,40}+){1,4}?)?"
    r"(?: (?:is|was)(?: now| still| set to)?:?| to|'s|:| -)) {1,2}+"
    r"|(?P<space> ))"
)
# Read backwards: a name, with the word before it in `API key`, `my PIN` and `boarding pass`.
_NAME = re.compile(
    r"(?:(?i:yek|nekot|terces|nip|edoc|ssap) (?=[A-Za-z]))?(?:[\w-]|(?<=_)\\){1,48}", re.ASCII
)
_QUOTED = re.compile(
    rf"""[bru]?("{{3}}|'{{3}}|{_QUOTE})((?:(?!\1)(?:\\.|[^\n]))*+)\1"""
    r"|[\u2018\u201c]([^\n\u2018-\u201d]*+)[\u2019\u201d]"
)
_BARE = re.compile(  # Up to white space, a closing quote or tag, or the next `&name=`.
    r"""(?:[^\s\0"'`&;,)<\\\u3000-\u9fff\uff00-\uffef]++"""
    r"|[&,](?![\w.-]{1,30}+=)|;(?![\w ]{1,30}+=)"
    r"""|\)(?!\.\w)|<(?!/|br)|\\(?![nr"'\\])|["'](?=\w))++"""
)
_VARIABLE = re.compile(r"(?i)(?:[a-z]+_)*(?:password|passwd|pw|token|key|secret)_?\d")
_MIXED_CASE = re.compile(r"""["'`]?(?=\w{0,24}[a-z])(?=\w{0,24}[A-Z])""")
_LIKE_A_PASSWORD = re.compile(
    r"\d{4,}|(?:[A-Z][a-z]+){3,}|[A-Za-z]+[#$%&*@]|[a-z]{3,}(?:-[a-z]{3,}){3,}"
)
_LINE_END = re.compile(r"[ \t]{0,40}(?:[\r\n#]|\\n|\Z)")
_SCHEME = re.compile(r"(?i:bearer|basic|token|bot|api-?key|negotiate|ntlm) +")

_PASSWORD = Name("password")
_SETTINGS = [  # A word that must be in the text, a pattern, and what its group holds.
    (word, re.compile(pattern), name)
    for word, pattern, name in [
        (
            "://",
            r"""://[^\s:/?#"'<>\uffff]{0,128}+:(?!\d{1,5}(?:[/?#,]|\\))((?:(?!://)[^\s"`]){1,256}?)"""
            r"""@(?=[\w\[${<\uffff/])(?![^\s@/?"',;]{0,128}+@)""",
            _PASSWORD,
        ),
        ("://", r"https?://([\w-]{20,200}+):?@", Name("token", 20)),
        ("@tcp(", r"(?<=\w):([^\s:]{1,128})@tcp\(", _PASSWORD),
        ("bearer", r"(?i:bearer) {1,4}([\w~+/-](?:[\w~+/=-]|\.(?=\w))*+)", Name("token", 12)),
        (
            "authorization",
            r"""(?i:authorization\\?["']?\]? ?[:=,] ?\\?["']?"""
            r"(?:bearer|basic|token|bot|api-?key|negotiate|ntlm)) {1,4}"
            r"((?![A-Z]?[a-z]{1,15}_?\b(?!-))(?:[\w~+/=|-]|[.:](?=\w))++)",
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
        (
            " password",
            r"""(?<![^\s"'`])([^\s"'`]{6,80}+)["'`]? (?:is|was|as) (?:my|the|y?our|his|her|their)"""
            r" (?:\w{1,12} )?password(?![\w-]| (?!(?:for|to|on|now|and|but|if)\b)\w)",
            Name("password", 6),
        ),
        ("identified ", r"(?i:identified (?:with \w{1,40} )?by) '([^'\n]++)'", _PASSWORD),
        ("jdbc:oracle:", r"jdbc:oracle:\w{3,4}:\w{1,40}/([^\s@]{1,128}+)@", _PASSWORD),
        (
            "cookie",
            r"(?i:[ '\"][\w.-]{0,24}?(?:sess|sid)[\w.-]{0,24}+)(?<!_id)=([\w%.+/=:-]++)",
            Name("token", 16),
        ),
    ]
]


def find_assigned(text: str) -> Iterator[Removal]:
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
    name = _PASSWORD if PASSWORD_WORD.fullmatch(key[-60:]) else classify(key[-60:])
    if not name:
        return None
    if isinstance(value, int):
        return name.kind if name == _PASSWORD and value > 999 else None
    if name.kind == "secret":  # In prose the word proves little, but a field is named on purpose.
        name = Name(name.kind)
    head = value[:_HEAD]
    if scheme := _SCHEME.match(head):
        head = head[scheme.end() :]
        name = Name(name.kind) if key.lower().endswith("authorization") else name
    return name.kind if _is_literal_secret(name, head) else None


class _Setting(NamedTuple):
    """A credential's name in a text, and what ties it to the value that follows."""

    text: str
    link: re.Match[str]
    written: str
    name: Name

    @property
    def in_sentence(self) -> bool:
        spoken = self.link["verb"] or self.link["space"]
        return bool(spoken) and not self.written.startswith("--")


def _value_after(text: str, link: re.Match[str]) -> Removal | None:
    setting = _setting_at(text, link)
    if not setting:
        return None
    if quoted := _QUOTED.match(text, link.end()):
        start, end = quoted.span(quoted.lastindex or 0)
        secret = _is_quoted_secret(setting, text[start : min(end, start + _HEAD)])
        return (start, end, setting.name.kind) if secret else None
    start = link.end() + text.startswith(('"', "'"), link.end())  # The text may be cut off.
    head = _bare_value(text, start, start + _HEAD)
    if not head or not _is_bare_secret(setting, head):
        return None
    return start, start + len(_bare_value(text, start, len(text))), setting.name.kind


def _setting_at(text: str, link: re.Match[str]) -> _Setting | None:
    end = link.start("name")
    backwards = _NAME.match(text[max(end - 60, 0) : end][::-1])
    written = backwards[0][::-1] if backwards else ""
    before = text[max(end - len(written) - 2, 0) : end - len(written)]
    name = classify(written.replace("\\", ""))
    if written == "key" and before.endswith(("?", "&")):
        name = Name("api_key", 20)
    elif written.lower() in ("my key", "our key", "the key", "this key"):
        name = Name("api_key", 24) if _MIXED_CASE.match(text, link.end()) else None
    # `getenv("DB_PASSWORD", "…")` and `set("X-Api-Key", "…")` set a value, unlike a list.
    sets_value = "(" in before and (written.isupper() or "-" in written)
    if not name or (link["argument"] and not sets_value):
        return None
    setting = _Setting(text, link, written, name)
    if setting.in_sentence and name.kind != "password":
        return setting._replace(name=Name(name.kind, max(name.shortest, 12)))
    return None if setting.in_sentence and written.lower().endswith("pass") else setting


def _bare_value(text: str, start: int, stop: int) -> str:
    """Without the punctuation of the sentence or code around it."""
    match = _BARE.match(text, start, stop)
    value = match[0].rstrip(",;:)]}?") if match else ""
    return value if value.endswith("...") else value.removesuffix(".").rstrip(")]")


def _is_literal_secret(name: Name, value: str) -> bool:
    return not is_placeholder(value) and (not name.shortest or fits(name, value))


def _is_quoted_secret(setting: _Setting, value: str) -> bool:
    name, link = setting.name, setting.link
    # In `input("Password: ") + "!"` the quote ends a string, and what follows it is code.
    if re.match(r"""[\s),;]|["']? ?[+.] |\+\w+\+$""", value):
        return False
    if " " in value and (name.kind != "password" or re.search(r"(?i)password|[.:?]$", value)):
        return False
    if name.kind in ("api_key", "token") and (len(value) < 4 or is_label(value)):
        return False
    loosely_tied = link["argument"] or link["space"] or link["verb"] in (" to", " -")
    if loosely_tied and setting.written != "PASSWORD" and not setting.written.startswith("--"):
        name = Name(name.kind, max(name.shortest, 6))
    return _is_literal_secret(name, value)


def _is_bare_secret(setting: _Setting, value: str) -> bool:
    name, link = setting.name, setting.link
    if (link["sign"] or "").endswith("==") or is_code(value) or is_placeholder(value):
        return False
    if name.shortest:
        return fits(name, value)
    if setting.in_sentence:
        stated = link["verb"] not in (None, " to", " -")
        return looks_random(value, 6) or bool(stated and _LIKE_A_PASSWORD.fullmatch(value))
    after = link.end() + len(value)
    in_a_call = setting.text.startswith((",", ")"), after)
    if _VARIABLE.fullmatch(value) and (in_a_call or link["sign"] == " ="):
        return False
    if looks_random(value, 4) or (value.isdigit() and len(value) >= 4):
        return True
    return _is_word_secret(setting, value, in_a_call, bool(_LINE_END.match(setting.text, after)))


def _is_word_secret(setting: _Setting, value: str, in_a_call: bool, ends_line: bool) -> bool:
    """A plain word is a secret in configuration, but a variable in code and a word in prose."""
    link, snake = setting.link, "_" in value
    if link["tag"] or (link["sign"] == "=" and link.end("sign") == link.end()):
        return not is_label(value) and (setting.written.isupper() or not (in_a_call or snake))
    if setting.name.kind != "password" or (snake and "=" in (link["sign"] or "")):
        return False
    if link["space"]:  # `--password word`
        return bool(re.fullmatch(r"[a-z]{4,}", value)) and ends_line
    return ends_line and bool(re.fullmatch(r"(?!.*(?:pass|pw))[A-Za-z][a-z_-]{3,}", value))
