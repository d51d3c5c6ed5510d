"""Personal data: email addresses, phone numbers and public IP addresses."""

import ipaddress
import re
from collections.abc import Iterator

from .secret_numbers import NUMBER_HINT, REFERENCE, WORD
from .secrets import Removal

_EMAIL = re.compile(
    r"(?<![\w\uffff.%+-])(?:(?<=\\)[nrt])?+((?:[\w.%+-]|\\_|(?<=\b[ODod])'){1,64}+"
    r"@(?:[^\W_][\w-]{0,62}+\.){1,8}([A-Za-z]{2,24}+))(?![A-Za-z0-9-]|\.[A-Za-z0-9]|:[\w~/])"
)
_FILE_ENDINGS = frozenset("png jpg jpeg gif svg webp js css json html txt service".split())
_LOGIN = re.compile(r"(?:://(?:[^\s/]*:)?|\b(?:ssh|sftp) (?:-\w \S+ )*)\Z")

_START = rf"(?<![{WORD}+/=#$€£-])(?<!\d[.,])"
_END = rf"(?![{WORD}]|[.,-]\d)"
_PHONE = re.compile(
    rf"(?<![{WORD}+])\+[1-9](?:[ .\xa0-]?\d|[ .-]?\(\d{{1,4}}\)){{6,14}}(?![{WORD}])"
    rf"|{_START}(?:(?:1[ .-]?)?\([2-9]\d\d\) ?\d{{3}}[ .-]?\d{{4}}"  # North America
    r"|(?:1[ .-])?(?<!\d\d )[2-9]\d\d(?P<gap>[ .-])\d{3}(?P=gap)\d{4}(?! \d{3})"
    r"|(?<!\d )(?:0[1-9]\d{1,3}|\(0[1-9]\d{0,3}\))[ -]\d{3,4}[ -]?\d{3,4}(?! \d{3})"  # A trunk zero
    rf"|(?<!\d )0[1-9](?:[ .]\d\d){{4}}(?! \d\d)){_END}"
)
_CALLED = re.compile(
    r"(?i:(?:\b|_)(?:(?:tele|cell)?phone|mobile|cell|tel|fax|whatsapp|(?:call|text|reach) "
    r"(?:me|us|him|her|them))(?:[ _]?(?:number|no\.?))?(?: is| at| on)?)"
    rf"""["']?[ :=.]{{1,3}}["']?(?!\d{{4}}-\d\d-\d\d)"""
    rf"((?:\(\d{{2,4}}\) ?)?\d(?:[ .-]?\d){{6,13}}){_END}"
)
_IP = re.compile(
    rf"(?<![{WORD}.])(?:(?:\d{{1,3}}\.){{3}}\d{{1,3}}"
    r"|(?<![0-9a-fA-F]:)[23][0-9a-fA-F]{3}(?::[0-9a-fA-F]{0,4}){2,7}(?<![0-9a-fA-F]:)(?!:\w))"
    rf"(?![{WORD}]|\.\w)"
)
_VERSIONED = re.compile(
    r"""(?i:(?:version|\bver|\bv|release|build|firmware|section|clause|chapter|§|upgraded? to)s?"""
    r"""(?: is)?[\s:=."'_]{0,6}|[=~<>]=|[a-z]-|(?<!/)\b[a-z]+(?<!tcp|udp)/)\Z"""
)
_NETWORKED = re.compile(
    r"(?i)(?:\b(?:ip|ipv4|address|host|dns|nameserver|server|ping|ssh)\b\D{0,16}|://|@)\Z"
)

# Most texts hold none, and skip the slower pattern.
_ADDRESS_HINT = re.compile(r"\.\d{1,3}\.\d|:[0-9a-fA-F]{0,4}:")


def find_personal(text: str) -> Iterator[Removal]:
    if "@" in text:
        yield from _emails(text)
    if _ADDRESS_HINT.search(text):
        yield from _addresses(text)
    if NUMBER_HINT.search(text):
        yield from _phones(text)


def _follows(context: re.Pattern[str], text: str, start: int) -> bool:
    return bool(context.search(text, max(start - 40, 0), start))


def _emails(text: str) -> Iterator[Removal]:
    for email in _EMAIL.finditer(text):
        other = email[1].startswith("git@") or email[2].lower() in _FILE_ENDINGS
        if not other and not _follows(_LOGIN, text, email.start()):
            yield *email.span(1), "email"


def _phones(text: str) -> Iterator[Removal]:
    for phone in _PHONE.finditer(text):
        amount = re.fullmatch(r"\+\d+\.\d+|\+\d{1,3}(?:[ .]000)+", phone[0])
        long_enough = sum(map(str.isdigit, phone[0])) >= 9
        if long_enough and not amount and not _follows(REFERENCE, text, phone.start()):
            yield *phone.span(), "phone"
    for phone in _CALLED.finditer(text):
        yield *phone.span(1), "phone"


def _addresses(text: str) -> Iterator[Removal]:
    for match in _IP.finditer(text):
        try:
            address = ipaddress.ip_address(match[0])
        except ValueError:
            continue
        if address.is_global and not address.is_multicast and not _is_version(text, match):
            yield *match.span(), "ip"


def _is_version(text: str, match: re.Match[str]) -> bool:
    if ":" in match[0]:
        return False
    if _follows(_VERSIONED, text, match.start()):
        return True
    small = ".0.0." in match[0] or all(int(part) < 20 for part in match[0].split("."))
    return small and not _follows(_NETWORKED, text, match.start())
