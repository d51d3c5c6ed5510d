"""Secrets that their own shape gives away: provider keys, JWTs, private keys, private blocks."""

import re
from collections.abc import Iterator

from .private_blocks import find_private_blocks

Removal = tuple[int, int, str]  # A start, an end, and the kind of thing that stands there.

# A prefix, and what follows it. `@` is a letter or digit, and `~` may also be `_` or `-`.
_API_KEYS = [
    ("sk-", "~{20,}"),  # OpenAI, Anthropic, OpenRouter, DeepSeek and others
    ("[sr]k_(?:live|test|prod)_", "@{10,}"),  # Stripe, Clerk
    ("sk_", "[0-9a-f]{48,}"),  # ElevenLabs
    ("whsec_", "[A-Za-z0-9+/]{24,}={0,2}"),  # Stripe, Svix
    ("A(?:KIA|SIA|BIA|CCA)", "[A-Z0-9]{16}(?!@)"),  # AWS
    ("ABSK", "[A-Za-z0-9+/]{100,}={0,2}"),  # Amazon Bedrock
    ("AIza", "~{30,}"),  # Google
    ("GOCSPX-", "~{24,}"),
    ("SK", "[0-9a-f]{32}(?!@)"),  # Twilio
    (r"SG\.", r"~{16,32}\.~{16,}"),  # SendGrid
    ("key-", "[0-9a-f]{32}(?!~)"),  # Mailgun
    ("xkeysib-", "~{64,}"),  # Brevo
    ("qth_", "(?:[a-z]{3,7}_)?@{40,}"),  # Quoth
    ("m0-", "@{32,}"),  # Mem0
    ("gsk_", "@{40,}"),  # Groq
    ("xai-", "@{40,}"),
    ("pplx-", "@{40,}"),  # Perplexity
    ("nvapi-", "~{40,}"),
    ("pcsk_", "~{40,}"),  # Pinecone
    ("tvly-", "~{28,}"),  # Tavily
    ("lsv2_(?:pt|sk)_", "~{32,}"),  # LangSmith
    ("lin_api_", "@{40,}"),  # Linear
    ("sb_secret_", "~{20,}"),  # Supabase
    ("PMAK-", "~{50,}"),  # Postman
    ("NRAK-", "@{27,}"),  # New Relic
]
_TOKENS = [
    ("gh[pousr]_", "@{30,}"),  # GitHub
    ("github_pat_", "~{22,}"),
    ("gl(?:pat|ptt|rt|dt|ft|cbt|oas|soat|agent)-", r"~{20,}(?:(?:\.@{2})?\.[0-9a-z]{9}\b)?"),
    (r"(?:xoxe\.)?xox[abceprs]-", "~{10,}"),  # Slack
    ("xapp-[0-9]-", "~{20,}"),
    ("hf_", "@{30,}"),  # Hugging Face
    ("r8_", "@{37,}"),  # Replicate
    ("npm_", "@{36,}"),
    ("pypi-Ag", "~{30,}"),
    ("rubygems_", "[0-9a-f]{48,}"),
    ("dckr_[po]at_", "~{24,}"),  # Docker Hub
    (r"ya29\.", r"[\w.-]{20,}~"),  # Google OAuth
    ("1//0", "~{40,}"),
    ("do[por]_v1_", "[0-9a-f]{64,}"),  # DigitalOcean
    ("shp(?:at|ca|pa|ss)_", "@{32,}"),  # Shopify
    ("sq0(?:atp|csp)-", "~{22,}"),  # Square
    ("dapi", "[0-9a-f]{32,}"),  # Databricks
    (r"hv[sb]\.", "~{24,}"),  # Vault
    (r"dp\.pt\.", "@{40,}"),  # Doppler
    ("(?:ntn|secret)_", "@{43,}"),  # Notion
    ("pat", r"@{14}\.[0-9a-f]{64}"),  # Airtable
    ("ATATT3", r"[\w=-]{100,}"),  # Atlassian
    ("sntry[su]_", r"[\w+/=]{60,}"),  # Sentry
    ("glsa_", "~{40,}"),  # Grafana
    ("sbp_", "[0-9a-f]{40,}"),  # Supabase
    ("tskey-", "~{24,}"),  # Tailscale
    ("(?:bot)?[0-9]{8,10}:AA", "~{32,}"),  # Telegram
    ("[MNO]", r"~{23,27}\.[GXYZ]~{5}\.~{27,38}(?!~)"),  # Discord
]
_FORMATS = {
    "api_key": _API_KEYS,
    "token": _TOKENS,
    "private_key": [("AGE-SECRET-KEY-1", "@{58}")],
    "jwt": [("(?<![_-])eyJ", r"~{8,}+\.(?:~{2,}+\.~*+|\.~++)(?:\.~{8,}+\.~{8,})?")],
}
_FORMAT_KINDS = [kind for kind, formats in _FORMATS.items() for _ in formats]
_KEY = re.compile(
    # A key starts a word, or follows an escape as in `\nKEY` and `%20KEY`.
    r"(?:(?<![A-Za-z0-9\uffff])|(?<=\\[nrt])|(?<=%[23][0-9A-F]))(?=[\w./:-]{15})(?:{})".replace(
        "{}", "|".join(f"{prefix}({rest})" for each in _FORMATS.values() for prefix, rest in each)
    )
    .replace("@", "[A-Za-z0-9]")
    .replace("~", "[A-Za-z0-9_-]"),
    re.ASCII,
)
_KEY_CHARACTERS = re.sub(rb"[\w./:-]", b"k", bytes(range(256)))  # For `bytes.translate`.
_WORD = r"(?:[A-Z]?[a-z]{1,14}|[A-Z]{1,14}|[a-z]{0,4}\d{1,4}|[xX]+)"
_NO_KEY = re.compile(rf"[xX_.-]+|(?:{_WORD}[_-]){{1,12}}{_WORD}")
_WEBHOOK = re.compile(
    r"https://(?:hooks\.slack\.com/(?:services|workflows|triggers)/(?:[A-Z0-9]{1,20}/){1,3}"
    r"|discord(?:app)?\.com/api/webhooks/\d{1,20}/)([\w-]{20,})"
)

_ARMOUR = re.compile(r"---{0,3} ?(BEGIN|END) [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)? ?-{0,5}")
_BREAK = r"""(?:[\s"'`,>#]|\\{1,4}[nr]|\\|\+(?=\s))"""
_HEADERS = rf"(?:{_BREAK}*+(?:Proc-Type|DEK-Info|Version|Comment|Charset): [^\n\\]{{0,200}}+)*+"
_BASE64 = r"(?:[A-Za-z0-9+/=]|\\/)"
_KEY_LINES = re.compile(
    rf"{_HEADERS}(?:{_BREAK}*+{_BASE64}{{16,}}+|{_BREAK}*+MII{_BASE64}*+)++"
    rf"""(?:(?:\r?\n|\\n)[ \t]*+{_BASE64}++(?=[\r\n"'\\]|\.\.\.|\Z))?"""
)
_KEY_RUN = re.compile(rf"{_BASE64}{{16,}}+")
_SHORT_KEY = re.compile(rf"{_BREAK}*+(?:(?:{_BASE64}{{3,}}+|\.\.\.|…){_BREAK}*+){{1,3}}")
_SCRAMBLED = re.compile(r"MII|[a-z][A-Z]{2}|[A-Za-z]\d[A-Za-z]|[A-Z]{16}")
_KEY_TAIL = re.compile(r"(?<![^\n])(?:[A-Za-z0-9+/]{60,76}\r?\n)+(?:[A-Za-z0-9+/=]{1,76}\r?\n)?")


def find_secrets(text: str) -> Iterator[Removal]:
    if b"k" * 15 in text.encode("ascii", "replace").translate(_KEY_CHARACTERS):  # Prose has none.
        yield from _provider_keys(text)
    if "PRIVATE KEY" in text:
        yield from _private_keys(text)
    if "<" in text:
        yield from ((start, end, "private") for start, end, _ in find_private_blocks(text))


def _provider_keys(text: str) -> Iterator[Removal]:
    for key in _KEY.finditer(text):
        rest = key.lastindex or 0
        if not _NO_KEY.fullmatch(key[rest]):  # `sk-your-key-goes-here`, `ghp_xxxx…`
            yield *key.span(), _FORMAT_KINDS[rest - 1]
    for hook in _WEBHOOK.finditer(text):
        if not _NO_KEY.fullmatch(hook[1]):
            yield *hook.span(1), "token"


def _private_keys(text: str) -> Iterator[Removal]:
    """Whole keys and keys that lost an end. The armour alone, as in a tutorial, is no secret."""
    lines = list(_ARMOUR.finditer(text))
    for before, line, after in zip([None, *lines], lines, [*lines[1:], None], strict=False):
        stop = after.start() if after else len(text)
        if line[1] == "END":
            if not before or before[1] == "END":
                yield from _headless_key(text, before.end() if before else 0, line)
            continue
        body = _KEY_LINES.match(text, line.end(), stop)
        closing = after if after and after[1] == "END" else None
        if closing and _is_mostly_key(text[line.end() : stop]):
            yield line.start(), closing.end(), "private_key"
            continue
        if body and _SCRAMBLED.search(body[0]):
            yield line.start(), body.end(), "private_key"
        if closing:  # Prose lies between the two lines, and perhaps pieces of a key.
            for run in _KEY_RUN.finditer(text, line.end(), stop):
                if _is_key_line(run[0]):
                    yield *run.span(), "private_key"


def _is_mostly_key(between: str) -> bool:
    """A key's lines may be quoted, numbered or logged. Prose between two mentions is no key."""
    if _SHORT_KEY.fullmatch(between):
        return bool(_SCRAMBLED.search(between) or re.fullmatch(r"\s*\n\w{3,}\s*", between))
    lines = sum(len(run) for run in _KEY_RUN.findall(between) if _SCRAMBLED.search(run))
    is_whole = _KEY_LINES.match(between)
    rest = between[is_whole.end() if is_whole else 0 :]
    return bool(lines) and len(re.findall(r"[a-z]{2} [a-z]{2}", rest)) <= lines // 64


def _is_key_line(run: str) -> bool:
    """Unlike a hash, which has one case, and a path, which has few capitals."""
    return len(run) >= 40 and 0.25 < sum(map(str.isupper, run)) / len(run) < 0.6


def _headless_key(text: str, start: int, end_line: re.Match[str]) -> Iterator[Removal]:
    for tail in _KEY_TAIL.finditer(text, start, end_line.start()):
        if tail.end() == end_line.start():
            yield tail.start(), end_line.end(), "private_key"
