"""Numbers that are secrets: payment cards and US social security numbers.

Ids and timestamps can have the same digits, so the words before a number count too.
"""

import re
import string
from collections.abc import Iterator

from .secrets import Removal

WORD = r"A-Za-z0-9_\uffff"  # Not `\w`: Chinese and Japanese put no space before a number.
NUMBER_HINT = re.compile(r"[0-9](?:[ .()\xa0\u2010-\u2013-]{0,2}+[0-9]){6}")
"""Most texts hold no long number, and skip the slower patterns."""

_REFERENCES = (
    "order|invoice|tracking|ticket|serial|part|sku|isbn|imei|ref|reference|id|confirmation|case"
    "|policy|doi"
)
REFERENCE = re.compile(
    rf"(?i:\b(?:{_REFERENCES})(?: number| no\.?| id| code)?(?: is)?)[ :#]{{1,3}}\Z"
)
_NAMES_AN_ID = re.compile(
    rf"(?:\b(?:{_REFERENCES}|uid|transaction|txn|trace|span|request|message|tweet|user|customer"
    r"|account|item|product|model|lot|batch|job|run|build|shipment|parcel|package|booking|receipt"
    r"|barcode|code|seed|hash|nonce|checksum|timestamp|time|offset|cursor|inode|port|version|iban"
    r"|snowflake|count|total|size|byte"
    r"|(?:bestell|auftrags|rechnungs|sendungs)\w*|pedido|commande)s?\b|订单|注文|#)"
    r"(?:\W{1,4}(?:number|no|nr|is|was|are|of|as)\b){0,3}\W{0,6}\Z"
)
_NAMES_A_CARD = re.compile(
    r"\b(?:\w{0,8}cards?|cc|ccn|pan|visa|amex|discover|jcb|maestro|credit|debit|pay(?:ment)?|billing"
    r"|\w{0,8}karten?\w{0,6}"
    r"|carte|carta|cart[aã]o|tarjeta|\w{0,8}kaart\w{0,6}|карт\w{0,2})\b|卡|カード|카드"
)
_CARD_DETAILS = re.compile(r"(?i)[\s,;|\"']{1,6}(?:\d\d ?/ ?\d\d(?:\d\d)?(?![\d/])|exp|cv[vc])")
_IN_DATA = re.compile(r"""(?:[=\[,|\t*+%^<>]|["']:) *["']?(?<!\w, )\Z|\w[(.]\Z""")
_AFTER_KEY = re.compile(r"(?m)(?:^|[,{] ?)[ \t-]*[a-z_]\w*: \Z")
_GAP = r"(?P<gap>[ .\xa0\u2010-\u2013-]| - |  )"
_CARD = re.compile(
    rf"(?<![{WORD}/-])(?<!\d\.)(?=([2-6]\d{{3}}(?:\d{{9,15}}|{_GAP}"
    r"(?:\d{4}(?P=gap)\d{4}(?P=gap)\d{4}|\d{6}(?P=gap)\d{4,5})))"
    rf"(?![{WORD}]|[.-]\d|-[a-fA-F]))"
)
_ISSUED = re.compile(
    r"4(?:\d{15}|\d{18})"  # Visa
    r"|(?:5[1-5]\d\d|222[1-9]|22[3-9]\d|2[3-6]\d\d|27[01]\d|2720|220[0-4])\d{12}"  # Mastercard, Mir
    r"|3[47]\d{13}|3(?:0[0-5]|[689]\d)\d{11}"  # American Express, Diners Club
    r"|(?:6011|64[4-9]\d|6[25]\d\d|35[2-8]\d)\d{12,15}"  # Discover, UnionPay, JCB
)
_SECURITY_CODE = re.compile(
    r"""(?i)\b(?:cv[vc]2?|card security code)(?: code)?(?: is)?["']?[ :=]{1,3}["']?(\d{3,4})\b"""
)

_SSN = re.compile(
    rf"(?<![{WORD}/-])(?<!\d\.)(?!000|666)(\d{{3}})(?P<gap>[ .\u2010-\u2013-]?)(?!00)\d\d(?P=gap)"
    rf"(?!0000)\d{{4}}(?![{WORD}]|[./-]\w)"
)
_NAMES_AN_SSN = re.compile(r"\b(?:ssn|ss ?(?:#|n[ou])|itin\b|social sec|my social\b|seguro social)")


def find_numbers(text: str, *, in_doubt: bool = False) -> Iterator[Removal]:
    """With `in_doubt`, also the card numbers in code and data that nothing names as cards."""
    if text.isascii() and not any(map(text.__contains__, string.digits)):
        return
    if NUMBER_HINT.search(text):
        yield from _cards(text, in_doubt)
        yield from _social_security_numbers(text)
    for code in _SECURITY_CODE.finditer(text):
        yield *code.span(1), "card"


def number_kind(name: str, value: str) -> str | None:
    """The kind of secret that a field or a cell of that name holds, if it holds only a number."""
    if not is_number(value):
        return None
    return next((kind for _, _, kind in find_numbers(f"{name[-48:]}={value}")), None)


def is_number(value: str) -> bool:
    return bool(re.fullmatch(r"[0-9][0-9 -]{2,24}", value))


def _lead(text: str, start: int) -> str:
    """The words before a number, with names such as `cardNumber` and `order_id` taken apart."""
    lead = text[max(start - 48, 0) : start]
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", lead).lower()


def _cards(text: str, in_doubt: bool) -> Iterator[Removal]:
    for card in _CARD.finditer(text):
        digits = re.sub(r"\D", "", card[1])
        if _ISSUED.fullmatch(digits) and _passes_luhn(digits) and _is_card(text, card, in_doubt):
            yield *card.span(1), "card"


def _passes_luhn(digits: str) -> bool:
    kept = sum(map(int, digits[::-2]))
    doubled = sum(sum(divmod(2 * int(digit), 10)) for digit in digits[-2::-2])
    return (kept + doubled) % 10 == 0


def _is_card(text: str, card: re.Match[str], in_doubt: bool) -> bool:
    """One number in ten passes the Luhn check by chance."""
    start, end = card.span(1)
    lead = _lead(text, start)
    if _CARD_DETAILS.match(text, end):
        return True
    other = _NAMES_AN_ID.search(lead)
    if _NAMES_A_CARD.search(lead) and not (other and REFERENCE.search(lead.rstrip("\"'= "))):
        return not other or not re.match(r"id|order|invoice|ref|trans|txn|time", other[0])
    if other and card["gap"] and re.match("account|user|customer|message", other[0]):
        other = None  # Their ids are not written in fours.
    if other or in_doubt:
        return not other
    if gap := card["gap"]:
        groups = [int(group) for group in card[1].split(gap)]
        counts_up = groups == sorted(set(groups)) and groups[-1] - groups[0] < 1000
        in_a_row = re.search(r"\d \Z", lead) or re.match(r" \d{4}\b", text[end : end + 6])
        return gap != "." and not counts_up and not in_a_row
    among_numbers = re.search(r"\d[\s,]+(?:and |or )?\Z", lead)
    in_data = _IN_DATA.search(lead) or _AFTER_KEY.search(text, max(start - 48, 0), start)
    return len(card[1]) in (15, 16) and not among_numbers and not in_data


def _social_security_numbers(text: str) -> Iterator[Removal]:
    for number in _SSN.finditer(text):
        lead = _lead(text, number.start())
        is_issued = number["gap"] not in ("", " ", ".") and number[1] < "900"
        named = _NAMES_AN_SSN.search(lead) and not REFERENCE.search(lead)
        if named or (is_issued and not _NAMES_AN_ID.search(lead) and not _is_phone(lead)):
            yield *number.span(), "ssn"


def _is_phone(lead: str) -> bool:
    return bool(re.search(r"(?:\b(?:phone|tel|fax|call)\b\D{0,16}|\+\d{1,3} )\Z", lead))
