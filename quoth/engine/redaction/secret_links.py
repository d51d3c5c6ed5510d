"""Links that are themselves a secret: whoever opens one first reads a note or gets an account."""

import re
from collections.abc import Iterator

from .secrets import Removal

_KEY = r"([\w#/=+%~-]{8,512}+)"
_SHARED = re.compile(
    r"(?i)(?<![\w-])(?:onetimesecret\.com/(?:secret|private|receipt)/"
    r"|pwpush\.com/(?:[a-z]{2}/)?[pfr]/|(?:privnote\.com|1ty\.me|password\.link|onetimesecret\.io)/"
    r"|yopass\.se/#/[a-z]/|send\.bitwarden\.(?:com|eu)/?#|bitwarden\.(?:com|eu)/#/send/"
    r"|share\.1password\.(?:com|eu|ca)/s#|scrt\.link/(?:l/|s#)|share\.doppler\.com/s/"
    rf"|wormhole\.app/){_KEY}"
)
_URL = re.compile(r"""https?://[^\s/?#"'<>]{1,255}+([/?#][^\s"'<>`)\]\\]{12,2048}+)""")
_PURPOSE = (
    r"(?:pass(?:word)?[_-]?)?reset(?:[_-]?pass(?:word)?)?|(?:set|forgot)[_-]?password|recover"
    r"|magic(?:[_-]?(?:link|login))?|one[_-]?time(?:[_-]?\w{1,8})?|otp|secret|passwordless"
    r"|(?:verify|confirm)(?:[_-]?email)?|activate|(?:accept[_-]?)?invit(?:e|ation)s?|setup|join"
)
# Whichever server it is on, the path says what the link does or the fragment holds a key.
_OWN_HOST = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"/(?:{_PURPOSE})/(?:[\w-]{{1,12}}/){{0,2}}([\w.=%~-]{{15,}}[\w=])(?=[/?#]|\W*\Z)",
        rf"/(?:{_PURPOSE}|login|sign-?in|action)\b[^?]{{0,80}}\?(?:[^#]{{0,400}}?&)?"
        r"(?:code|oobcode|otp|ticket|t|k)=([\w.=%~-]{15,}[\w=])",
        r"\?[0-9a-f]{16}#-?(\w{40,})",  # PrivateBin
        r"/#/(?:s|f|send)/([\w-]{20,40}/[\w-]{20,})",  # Yopass, Vaultwarden
        r"/(?:download|note)/([\w-]{10,64}/?#[\w-]{20,})",  # Send, Cryptgeon
        r"/#([0-9a-f-]{36}(?:%7C|\|)\w{16,})",  # OTS
    )
]
_RANDOM = re.compile(r"(?=\d{0,40}[A-Za-z])[A-Za-z0-9]{14}|[0-9a-f]{8}-[0-9a-f]{4}-")
_WORDS = re.compile(r"(?:(?:[A-Z]?[a-z]{1,20}+\d?|[A-Z]{1,8}+|\d{1,8}+)(?:[\W_]++|\Z))++|[xX]+")


def find_links(text: str) -> Iterator[Removal]:
    """Only the key goes, so the text still says that a link was sent."""
    if "/" not in text:
        return
    for link in _SHARED.finditer(text):
        is_page = "/" in link[1].strip("/") and not re.search(r"\d", link[1])
        if not is_page and not _WORDS.fullmatch(link[1]):
            yield *link.span(1), "secret"
    for url in _URL.finditer(text):
        for pattern in _OWN_HOST:
            key = pattern.search(url[1])
            if key and _RANDOM.search(key[1]) and not _WORDS.fullmatch(key[1]):
                yield url.start(1) + key.start(1), url.start(1) + key.end(1), "secret"
