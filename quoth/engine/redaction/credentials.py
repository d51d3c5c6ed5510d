"""Which names hold a credential, and which values are one rather than code or a placeholder."""

import re
from typing import NamedTuple


class Name(NamedTuple):
    kind: str
    shortest: int = 0
    """For a name with harmless uses too: the value must look random, and be at least this long."""


# Words that may follow the one that counts, as in `SECRET_KEY_BASE`.
SUFFIXES = "base|value|prod|production|staging|dev|test|live|old|new|confirm|confirmation"

_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SUFFIX = re.compile(rf"(?: (?:{SUFFIXES}))+$")
_NAMES = [
    (re.compile(rf"(?:{pattern})$"), name)
    for pattern, name in [
        (r"^(?:is|has|use|show|hide|requires?|forgot|ask|no) .*", None),
        (
            r"\bper (?:\w+ )?(?:token|key|secret|pass)|\b(?:min|max|num) token",
            None,
        ),
        (r"\b(?:eos|bos|pad|unk|sep|cls|mask|stop|design|colou?r|first) token", None),
        (r"pass ?(?:word|wd|phrase|code)|pwd", Name("password")),
        (
            r"(?:db|database|smtp|mail|user|admin|root|ftp|ssh|sql|redis|pg|auth|proxy|wifi|store)"
            r" ?(?:pass|pw)",
            Name("password"),
        ),
        (r"^pw|^pass", Name("password", 6)),
        (r"^(?:my|card|atm|sim|bank|door) pin|^pin code", Name("password")),
        (r"(?:page|next|continuation|sync|pagination|cursor|idempotency) ?token", None),
        (r"(?:access|auth|api|refresh|bearer|session|bot|secret|private) ?token", Name("token")),
        (r"token", Name("token", 6)),
        (r"\b(?:auth|authorization|credentials?|sig|(?:amz|goog) signature)", Name("token", 16)),
        (r"priv(?:ate)? ?key", Name("private_key", 16)),
        (r"api ?key|access ?key", Name("api_key")),
        (r"(?:client|api|app|jwt|consumer|webhook|session|signing|auth) ?secret", Name("secret")),
        (r"secret ?key", Name("secret")),
        (r"secret", Name("secret", 6)),
        (
            r"\b(?:account|app|auth|client|encryption|license|master|role|service|shared|signing"
            r"|subscription) ?key|access key id",
            Name("api_key", 12),
        ),
    ]
]
_ENVIRONMENT_KEY = re.compile(
    r"(?!.*(?:PUB|PRIMARY|FOREIGN|CACHE|PARTITION|SORT|OBJECT|IDEMPOTENCY|GPG|SITE|STORAGE))"
    r"[A-Z0-9_]+_KEY"
)

_TEMPLATE = re.compile(
    r"<.*>|<[a-zA-Z_-]+|\[[a-zA-Z _-]*\]?|.*(?:\$\{|\{\{|\{%|#\{|\$\(|<%|%\(|\uffff).*|\{[^\s]*\}?"
    r"|\$(?:[A-Z_][A-Z0-9_]*|[a-z_][a-zA-Z_]*|\d)(?:(?:[.:\[]|->).*)?|%\w+%|%[srv]|[\W_xX]*"
    r"|[\w-]{0,16}(?:\.\.\.|…|\*{3,}|[xX]{4,})[\w-]{0,4}|(?:op|vault)://.*|arn:aws:.*|env[:.].*"
    r"|(?i:(?:[a-z0-9]{2,8}[_-]){0,3}(?:your|(?:insert|enter|replace|paste)[ _-])[a-z _-]*)"
    r"|(?i:[a-z _-]*[ _-](?:here|placeholder))|[A-Z_]+_(?:KEY|TOKEN|SECRET|PASSWORD|PASS)",
    re.DOTALL,
)
_STAND_INS = frozenset(
    """a access account actual an any api app auth bearer bool boolean bytes change changeme client
    confirm current database db default dummy email empty encrypted example fake false field hash
    hashed hidden id incorrect input int invalid key masked me missing my n new nil no none not null
    old omitted optional pass passphrase passwd password placeholder pw pwd raw redacted refresh
    required reset sample secret set some str string text the this todo token true undefined unknown
    unset user username value varchar wrong yes always argon auto bcrypt changed disabled enabled
    expired generated mandatory never off on pending prompt provided revoked rotated same scrypt
    strong tbd unchanged unused valid weak""".split()
)
_IDENTIFIER = r"[A-Za-z_]++(?:\d{1,3}+[A-Za-z_]*+){0,2}+"
_MEMBER = rf"(?:{_IDENTIFIER}(?:\.|::|->|\?\.))"
_ARGUMENTS = r"(?!.*[)\]][A-Za-z0-9])[^!#%@^~]*"
_CODE = re.compile(
    rf"[!&*@+]{{0,2}}(?:{_MEMBER}*+(?=\w\w|_){_IDENTIFIER}(?:[(\[]|<[A-Za-z]+>){_ARGUMENTS}"
    rf"|{_MEMBER}++[A-Za-z_]+\d?!?)|[(\[{{]{_ARGUMENTS}"
    r"|(?:~|\.{1,2})?/[a-z_.][\w.-]*+(?:/[\w.-]*+)*+|/[A-Z][a-z]+/.*|[A-Z]:\\.*|[a-z]+://.*"
    r"|[\w./-]+\.(?:json|pem|txt|key|ya?ml|env|p12)"
)
_PHRASE = re.compile(r"[A-Za-z_./ '-]*")
_TERM = re.compile(
    r"(?i:\d+\+?-?(?:bits?|chars?|characters?|digits?|letters?|words?|bytes?|days?)(?:-long)?"
    r"|(?:sha|md|aes|base|argon|pbkdf|utf|wpa|rsa|oauth|hs|rs)-?\d{1,3}(?:id)?(?:[-_][a-z]+\d*)*"
    r"|1password|2fa(?:-[a-z]+)*|v?\d+(?:\.\d+)+|0x[0-9a-f]{40})|\d{4}-\d\d-\d\d.*"
    r"|(?:gpt|claude|llama|gemini|mistral|qwen)-?\d?(?:[.-](?:[a-z]{1,9}|\d{1,8}[a-z]?)){1,6}"
    r"|[a-z_]+=(?:True|False|None|\d{1,4})"
)
_UNIT = (
    r"(?:[mnuµ]?s|secs?|mins?|h|hrs?|d|days?|[kKM]|[kKMG]i?[bB]|px|r?em|%|x|usd|USD|eur|EUR|[$€£])"
)
_FIGURE = (
    r"[~<>+-]?[$€£]?(?:\d{0,9}\.\d+(?:[eE][+-]?\d{1,3})?"
    rf"|\d{{1,3}}(?:[eE][+-]\d{{1,3}}|(?:[,_]\d{{3}})+|(?={_UNIT})))"
)
# A price, a rate or a duration. A bare whole number may be a PIN, and is not one.
_QUANTITY = re.compile(
    rf"(?:{_FIGURE}{_UNIT}?|[$€£]\d{{1,6}})(?:-{_FIGURE}{_UNIT}?)?(?:/\w{{1,10}})?|[01]|\d{{3,5}}(?:ms|px)"
)
_SLUG = re.compile(r"(?:(?:[A-Za-z]{1,14}+\d?|\d{1,4}+)[_./,-])+(?:[A-Za-z]{1,14}+\d?|\d{1,4}+)")


def classify(name: str) -> Name | None:
    """What a variable, header or field of this name holds, if it is a credential."""
    words = _SUFFIX.sub("", " ".join(_WORDS.findall(name)).lower())
    for pattern, meaning in _NAMES:
        if pattern.search(words):
            return meaning
    if name.endswith("_PASS"):
        return Name("password", 6)
    return Name("api_key", 16) if _ENVIRONMENT_KEY.fullmatch(name) else None


def is_placeholder(value: str) -> bool:
    """It stands where a secret might, and is none: a template, a stand-in or a quantity."""
    if _TEMPLATE.fullmatch(value) or _QUANTITY.fullmatch(value):
        return True
    if value.lower() == "secret" or not _PHRASE.fullmatch(value):
        return False
    return all(word.lower() in _STAND_INS for word in _WORDS.findall(value))


def is_code(value: str) -> bool:
    """A call, an attribute, a path or a link: it says where the secret is, not what it is."""
    return bool(_CODE.fullmatch(value))


def is_label(value: str) -> bool:
    """Words that name a key or a token, such as `X-Access-Token` or `acme-api-key`."""
    return bool(_PHRASE.fullmatch(value)) and value.lower().endswith(("key", "token", "_"))


def fits(name: Name, value: str) -> bool:
    """Whether a value looks enough like a secret for a name that leaves it in doubt."""
    slug = name.kind != "password" and _SLUG.fullmatch(value.removeprefix("--"))
    return not slug and looks_random(value, name.shortest) and not is_code(value)


def looks_random(value: str, shortest: int) -> bool:
    """Unlike words, names and numbers that people write in a sentence."""
    if len(value) < shortest or " " in value or not value.isascii() or _TERM.fullmatch(value):
        return False
    if _PHRASE.fullmatch(value):
        words = _WORDS.findall(value)
        scrambled = len(value) >= 16 and len(value) < 3 * len(words)
        return scrambled or any(len(word) > 20 for word in words)
    if not any(map(str.isalpha, value)):
        return value.isdigit() and len(value) >= 16
    return bool(re.search(r"\d|\w[!#$%&*+=?@^~]++\w|[A-Za-z]{20}", value))
