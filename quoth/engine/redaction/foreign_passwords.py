"""Passwords that are stated in other languages than English."""

import re
from collections.abc import Iterator
from itertools import islice

from ..text.spelling import lower
from .credentials import is_code, is_placeholder, looks_random
from .secrets import Removal

_SPACED = (  # With the endings that a possessive, an article or a case adds.
    r"\w{0,16}(?:passwort|kennwort|wachtwoord|lösenord|passord|adgangskode|kodeord)(?:et|n)?"
    r"|geheimzahl|mots? de passe|mdp|contrase[ñn]a|(?:mi|tu|su) clave|clave(?= del? (?:acceso|wi))"
    r"|senha|palavra[- ]passe|contrasenya"
    r"|parolam\w{0,2}|parol[aă](?= (?:mea|este|d'ordine|di accesso)|:)"
    r"|salasana\w{0,3}|has[łl]o|heslo|geslo"
    r"|lozinka|jelsz(?:ó|avam)|[şs]ifre\w{0,3}|парол\w{1,2}|κωδικ[όο]ς|kata sandi\w{0,3}"
    r"|mật khẩu|nenosiri|\w?סיסמ[הא]|كلمة (?:ال)?(?:مرور|سر)ي?|رمز عبور|पासवर्ड"
)
_UNSPACED = "密码|密碼|口令|パスワード|暗証番号|비밀번호|비번|패스워드|รหัสผ่าน"
_IS = (
    "ist|lautet|war|heißt|is|est|c'est|era|es|é|è|e|este|är|er|on|je|jest|to|это|είναι|adalah|là"
    "|ni|היא|הוא|هي|هو"
)
# Many languages borrow the English word, and then the verb shows which it is.
_BORROWED = r"(?:password|pin)(?= (?:\w+ ){0,3}(?:è|é|ist|lautet|est|es|adalah|saya|ko|hai)\b)"
PASSWORD_WORD = re.compile(rf"\b(?:{_SPACED}|{_BORROWED})\b|{_UNSPACED}|पासवर्ड", re.IGNORECASE)

# Each of those words holds one of these, which are far quicker to look for.
_ASCII_HINTS = (
    *"passw passo passe kennw woord kode geheim mdp contrase clave senha parol salasana".split(),
    *"haslo heslo geslo lozinka jelsz ifre sandi nenosiri".split(),
    "pin ",
)
_OTHER_HINTS = (
    *"lösenord hasło парол κωδικ khẩu סיסמ كلمة عبور पासवर्ड".split(),
    *_UNSPACED.split("|"),
)
# Up to six words of the same clause may come before the value, as in "für das WLAN ist".
_CLAUSE = re.compile(r"(?:[^\n.!?;,。\uff0c]|[.!?;,](?=\S)|,(?= c'est )){1,160}")
_TOKEN = re.compile(
    r"""["'`„«「\u201c\u2018] ?(?P<quoted>[^\n"'`»」\u2018-\u201d]{4,80}?) ?["'`»」\u2018-\u201d]"""
    r"|(?<![^\s:=\u0e00-\u0e7f\u3000-\ud7af\uff00-\uffef])[^\s:=\u0e00-\u0e7f\u3000-\ud7af\uff00-\uffef]"
    r"[^\s\u0e00-\u0e7f\u3000-\ud7af\uff00-\uffef]*+"
)
_MOST_WORDS = 7
_TIED = re.compile(
    rf"(?i)(?:\b(?:{_IS})(?: (?:jetzt|nun|ahora|agora|maintenant|ora|nu|теперь))?"
    r"|[:=\uff1a\u2013\u2014是为為は는은]|\s-|คือ)\W{0,4}\Z"
)
_CHANGED_TO = re.compile(r"(?i)(?:\b(?:auf|zu|en|a|por|para|in|naar|na|на)|成|を)\s*\Z")
_CHANGED = re.compile(
    r"(?i)änder|gesetzt|chang|cambi|mud[aeo]|alter|wijzig|zmieni|менял|менил|[改変]"
)
_STRONG = re.compile(r"(?=.*\d).*[!#$%&*+?@^~]")
_ORDINARY = re.compile(
    r"[\w+]*\d\+?-[^\W\d]{3,}[\w-]*|[^@\s]+@[\w-]+\.[\w.]+|\d[\d.:/-]+[a-z]{0,2}"
)


def password_words(text: str) -> Iterator[re.Match[str]]:
    hints = _ASCII_HINTS if text.isascii() else _ASCII_HINTS + _OTHER_HINTS
    if any(map(lower(text).__contains__, hints)):
        yield from PASSWORD_WORD.finditer(text)


def find_stated(text: str) -> Iterator[Removal]:
    for word in password_words(text):
        clause = _CLAUSE.match(text, word.end())
        if clause and (span := _value_in(text, clause)):
            yield *span, "password"


def _value_in(text: str, clause: re.Match[str]) -> tuple[int, int] | None:
    # A closing quote right after the word belongs to it, as in `"Passwort": "…"`.
    first = clause.start() + text.startswith(('"', "'"), clause.start())
    tokens = _TOKEN.finditer(text, first, min(clause.end() + 2, len(text)))
    for token in islice(tokens, _MOST_WORDS):
        lead = text[first : token.start()]
        is_tied = bool(_TIED.search(lead))
        if value := token["quoted"]:
            is_one_word = is_tied and " " not in value and lead.rstrip()[-1:].isalpha()
            if not is_placeholder(value) and (is_one_word or _is_password(value)):
                return token.span("quoted")
            continue
        value = token[0].rstrip(".,;:?)*")
        ends = not text[token.start() + len(value) : clause.end()].strip(" \r.,;です입니다이에요야")
        if value.isdigit():
            found = len(value) >= 4 and ends and (is_tied or not lead.strip())
        else:
            # In "das Passwort für Windows11" the word with digits is a product.
            around = text[max(first - 40, 0) : clause.end()]
            is_new = _CHANGED_TO.search(lead) and _CHANGED.search(around)
            is_placed = is_tied or not lead.strip() or is_new or _STRONG.match(value)
            found = bool(is_placed) and _is_password(value)
        if found:
            return token.start(), token.start() + len(value)
    return None


def _is_password(value: str) -> bool:
    """Letters with digits or signs. A word alone could be any word of that language."""
    if _ORDINARY.fullmatch(value) or is_code(value) or is_placeholder(value):
        return False
    is_mixed = re.search(r"\d|\w[!#$%&*+?@^~]+\w", value)
    return bool(is_mixed) and looks_random(re.sub(r"[^\W\x00-\x7f]", "a", value), 6)
