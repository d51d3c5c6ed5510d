"""WhatsApp's exported chat, from Android or iOS. It is text, in the phone's language and clock."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC
from io import StringIO
from itertools import chain, islice, pairwise
from typing import Literal, TextIO

from quoth.charsets import LINE_LENGTH, read_lines
from quoth.engine.imports.items import Item, Said
from quoth.types.errors import InvalidInput
from quoth.types.imports import Skip

from ..base import DELETED, MEDIA, NOTICE, OpenFile, digest, label, titled
from ..json_entries import Entry
from . import whatsapp_stamps as stamps

LONGEST_RUN = 500

_LEFT_TO_RIGHT = "\u200e"  # iOS puts it before all that it writes itself.
_MARKS = re.compile(f"[{stamps.MARKS}]")
_SPEAKER = re.compile(r"(.{1,100}?):(?:\s|$)")
_NO_PERSON = re.compile(
    r"\b(TRACE|DEBUG|INFO|NOTICE|WARN(ING)?|ERROR|FATAL|CRITICAL)\b|\[\w+\]"
    r"|^([a-z]+([._][a-z]+)+|(?i:info|debug|error|warning|user|assistant|system))$"
)
_LOGGED_AT = re.compile(r"\[?\d{4}-\d\d-\d\d \d\d:\d\d:\d\d")
_TITLE = re.compile(
    r"whatsapp\W{0,3}(?:\w+ )?(?:-|with|mit|avec|con|com|met|med|с|z) (.+?)(?: ?\(\d+\))?"  # noqa: RUF001
    r"(?:\.zip|\.txt|/|$)",
    re.I,
)
_EDITED = re.compile(
    r"<[^<>]{0,30}(was edited|bearbeitet|editó|editad|modifi[éc]|bewerkt|düzenlendi|изменено"
    r"|diedit|edytowan|redigera|muokat|已编辑|已編輯|編集|수정)[^<>]{0,20}>$",
    re.I,
)
# Each may have a caption beside it. In brackets, a translation of "Media omitted" is told from
# typed words by its capital, or by a script that has none.
_MEDIA = re.compile(
    r"^<(?:[A-Z][^\W\d]+ |(?![a-zA-Z])[^\W\d]{2})(?:[^\W\d]|[ '\u0900-\u0e7f]){1,50}>$"
    r"|< ?[^<>:]{1,25}: \d{8}-[^<>]{1,200}>"
    r"|^[A-Z]{3}-\d{8}-WA\d+\.\w* \([^()]+\)$"
    r"|^.{1,200}\.\w{2,5} \((file attached|Datei angehängt|archivo adjunto|fichier joint"
    r"|arquivo anexado|file allegato|bestand bijgevoegd|dosya ekli|файл добавлен)\)$"
    r"|^(image|video|audio|sticker|GIF|document|Contact card) omitted$|^null$"
)
_DELETED = """This message was deleted|You deleted this message|Diese Nachricht wurde gelöscht
Du hast diese Nachricht gelöscht|Se eliminó este mensaje|Eliminaste este mensaje|Mensagem apagada
Ce message a été supprimé|Vous avez supprimé ce message|Questo messaggio è stato eliminato
Hai eliminato questo messaggio|Dit bericht is verwijderd|Bu mesaj silindi|Pesan ini dihapus
Данное сообщение удалено|Это сообщение было удалено""".replace("\n", "|").split("|")
_WORTH_KEEPING = re.compile(r"^@|\n|://")  # Though it has the mark: a mention, a poll or a place.
_VOTES = re.compile(r"^(\u200e?\w+: .*) \(\u200e?\d+ \w+\)$", re.M)
_NOTICES = re.compile(
    r"Missed (group )?(voice|video) call|Messages and calls are end-to-end encrypted\..*"
    r"|Waiting for this message(\. This may take a while\.)?|live location shared"
)


@dataclass(frozen=True, slots=True)
class _Message:
    stamp: re.Match[str]
    lines: list[str]


def is_chat(head: str) -> bool:
    """It opens with a stamp, and people speak in it. A program's log is much the same."""
    opening = head.lstrip()[:1000]
    if not any(style.match(opening) for style in stamps.STYLES):
        return False
    speakers = [_spoken(entry.value.lines[0])[0] for entry in islice(entries(StringIO(head)), 200)]
    is_log = _LOGGED_AT.match(opening) or any(_NO_PERSON.search(one or "") for one in speakers[:20])
    is_signed = _LEFT_TO_RIGHT in head or "not even WhatsApp" in opening
    return any(speakers) and (is_signed or not is_log)


def entries(file: TextIO) -> Iterator[Entry]:
    """A line goes on the message before it, unless it has a stamp in the style of the first."""
    styles, entry, length = stamps.STYLES, None, 0
    for number, whole in enumerate(read_lines(file), start=1):
        line = whole.rstrip("\n\x1a")
        start = line if entry else line.lstrip()
        if stamp := next(filter(None, (style.match(start) for style in styles)), None):
            if entry:
                yield entry
            styles, length = [stamp.re], 0
            entry = Entry(f"line {number}", _Message(stamp, [start[stamp.end() :]]))
        elif entry:
            entry.value.lines.append(line)
            if (length := length + len(whole)) > LINE_LENGTH:
                raise InvalidInput(
                    f"The message at {entry.place} is over {LINE_LENGTH:,} characters."
                )
    if entry:
        yield entry


def read(messages: Iterable[Entry], reading: OpenFile) -> Iterator[Item]:
    """The file has no ids, and a later export may have another name and begin elsewhere.

    People send the same words to several chats, so a message is also known by those round its run.
    """
    title = label(next(reversed(_TITLE.findall(_MARKS.sub("", reading.path))), None))
    before: list[Said] = []
    for run, following in pairwise(chain(_runs(_items(messages, title, reading)), [[]])):
        after = [item for item in following if isinstance(item, Said)]
        beside = tuple(said.fields["external_id"] for said in (*before[-1:], *after[:1]))
        ids: Literal["global", "session"] = "global" if beside or not title else "session"
        yield from (
            replace(one, beside=beside, ids=ids) if isinstance(one, Said) else one for one in run
        )
        before = [item for item in run if isinstance(item, Said)] or before


def _runs(items: Iterable[Item]) -> Iterator[list[Item]]:
    """What one person said in a row, in one day, with the skips among it."""
    run: list[Item] = []
    last = whose = None
    for item in items:
        if isinstance(item, Said):
            whose = item.fields["speaker"], item.fields["occurred_at"].date()
        if (last and whose != last) or len(run) == LONGEST_RUN:
            yield run
            run = []
        run.append(item)
        last = whose
    yield run


def _items(messages: Iterable[Entry], title: str | None, reading: OpenFile) -> Iterator[Item]:
    session, clock = title and label(f"whatsapp-{title}"), stamps.Clock(reading.times)
    for entry in messages:
        speaker, text, reason = _said(entry.value)
        try:
            at = clock.read(entry.value.stamp, entry.place)
        except ValueError:
            yield Skip(entry.place, stamps.UNREADABLE)
            continue
        if reason:
            yield Skip(entry.place, reason)
            continue
        # As Android writes it: no seconds, and no zone that another choice could change.
        own = reading.id_for(None, f"whatsapp {speaker}", text, at.replace(second=0, tzinfo=UTC))
        session = session or f"whatsapp-{digest(own)[:16]}"
        yield from reading.said(
            entry.place,
            text,
            role="user",
            speaker=speaker,
            session_id=session,
            external_id=own,
            occurred_at=at,
            metadata=titled(title),
            provenance={"tool": "whatsapp"},
        )


def _spoken(line: str) -> tuple[str | None, str]:
    """A notice has no speaker, though it may have a colon within a quoted name."""
    found = _SPEAKER.match(line)
    if not found or len(re.findall('["“”„«»]', found[1])) % 2:
        return None, line
    return label(" ".join(_MARKS.sub("", found[1]).split()).lstrip("~ ")), line[found.end() :]


def _said(message: _Message) -> tuple[str | None, str, str | None]:
    """The speaker, their words, and the reason if there are none."""
    speaker, first = _spoken(message.lines[0])
    is_ios = "[" in message.stamp[0]
    text = _trimmed(_EDITED.sub("", "\n".join([first, *message.lines[1:]]).rstrip()))
    if not speaker or _NOTICES.fullmatch(text):
        return None, "", NOTICE
    if text.removesuffix(".") in _DELETED:
        return None, "", DELETED
    has_media = is_ios and message.stamp[0].startswith(_LEFT_TO_RIGHT)
    if is_ios and first.startswith(_LEFT_TO_RIGHT) and not _WORTH_KEEPING.search(text):
        return None, "", MEDIA if has_media else NOTICE
    lines = text.split("\n")
    for at in (0, -1):
        lines[at] = _MEDIA.sub("", lines[at].lstrip(stamps.MARKS), count=1)
    words = "\n".join(lines)
    if has_media and _LEFT_TO_RIGHT in words:  # A caption, and then "image omitted".
        words = words.rpartition(_LEFT_TO_RIGHT)[0]
    if lines[0].isupper() and lines[0].endswith(":"):  # A poll, whose counts change later.
        words = _VOTES.sub(r"\1", words)
    words = _trimmed(re.sub("[\u2068\u2069\u200e]", "", words))  # The first two enclose a mention.
    return speaker, words, MEDIA if text and not words else None


def _trimmed(text: str) -> str:
    return text.strip(f" \n\t{stamps.MARKS}")
