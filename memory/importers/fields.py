"""The names that a message's fields go by, and what its fields say of who spoke, and when."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Any

from quoth.types.imports import ColumnUse

from .base import as_dict, label, role_of
from .tables import column_name

# The names that each field goes by. Of two that a row has, the first is taken.
_NAMES = {
    "text": """text content message body msg message_text message_content message_body text_content
        contents utterance memory parts value note comment chat_message messages nachricht inhalt
        mensaje texto texte contenu contenido messaggio testo mensagem bericht tekst""",
    "role": """role author_role sender_role message_role speaker_role sender_type author_type
        rolle rol rôle ruolo""",
    "speaker": """speaker speaker_name sender_name author_name display_name from_name sender author
        from name username user_name user who participant person sent_by absender autor auteur
        sprecher von remitente expéditeur""",
    "at": """occurred_at timestamp time_stamp datetime date_time created_at create_time sent_at
        message_date message_time created_time timestamp_utc timestamp_ms time_utc date_utc
        date_sent created sent when ts date day time datum zeitstempel zeit uhrzeit fecha
        hora heure""",
    "session_id": """session_id conversation_id thread_id chat_id dialogue_id dialog_id conv_id
        ticket_id session conversation thread chat channel_id channel room ticket""",
    "external_id": "external_id message_id msg_id id uuid",
    "user_id": "user_id userid",
    "title": "title conversation_title subject",
}
NAMES = {field: names.split() for field, names in _NAMES.items()}
PAIRS = [
    pair.split("/")
    for pair in """prompt/response prompt/completion prompt/answer question/answer question/response
    query/response input/output instruction/output instruction/response user/assistant user/bot
    human/ai human/assistant user_message/assistant_message user_message/bot_response
    user_message/assistant_response user_message/ai_response message/response""".split()
]
KEY_COLUMNS = (*NAMES["text"], *(second for _, second in PAIRS))
COLUMNS = frozenset(chain(*NAMES.values(), *PAIRS, ["agent_id", "workspace", "tags", "model"]))
# Columns of true and false, with the value that means the user.
FLAGS = {"is_user": True, "is_human": True, "is_created_by_user": True}
FLAGS |= {"is_bot": False, "is_assistant": False, "is_ai": False}
TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
USES: dict[ColumnUse, list[str]] = {
    "text": NAMES["text"],
    "speaker": NAMES["speaker"],
    "role": [*NAMES["role"], *FLAGS],
    "occurred_at": NAMES["at"],
    "session_id": NAMES["session_id"],
    "user_id": NAMES["user_id"],
}

Chosen = Mapping[ColumnUse, str]

_BARE_ROLES = ("user", "assistant", "system", "tool", "human", "gpt")  # No speaker's name.
_CLOCKS = ("time", "zeit", "uhrzeit", "hora", "heure")
_DAYS = ("message_date", "date_utc", "date_sent", "date", "day", "datum", "fecha")
_BARE_CLOCK = re.compile(r"\D{0,4}\d\d?:\d\d[\d:.]*(?: ?[+-][\d:]{2,5}|\D{0,8})")


@dataclass(frozen=True, slots=True)
class Who:
    role: str | None
    speaker: str | None
    voice: str | None
    """The file's word for the role."""


def cells_of(value: Any) -> dict[str, Any]:
    """By tidy names. Some programs put the message itself one level down."""
    filled = ((name, cell) for name, cell in as_dict(value).items() if cell not in (None, ""))
    cells = {column_name(name[:100]): cell for name, cell in filled}
    inner = as_dict(cells.get("message")) or as_dict(cells.get("data"))
    return cells | {name: cell for name, cell in inner.items() if name in COLUMNS and cell}


def first_of(cells: dict[str, Any], field: str) -> Any:
    return next((cells[name] for name in NAMES[field] if name in cells), None)


def time_in(cells: dict[str, Any]) -> Any:
    """A date and a time of day may each have a column."""
    day, clock = (next((cells[n] for n in names if n in cells), None) for names in (_DAYS, _CLOCKS))
    stated = (cells.get(name) for name in NAMES["at"])
    clock = next((one for one in stated if _BARE_CLOCK.fullmatch(str(one)[:40])), clock)
    written = first_of(cells, "at")
    if (
        written in (day, clock)
        and isinstance(day, str)
        and isinstance(clock, str)
        and ":" not in day
    ):
        return clock if len(clock) > 15 and clock[:4].isdigit() else f"{day} {clock}"
    return written


def renamed(cells: dict[str, Any], chosen: Chosen) -> dict[str, Any]:
    """A column that was chosen gets the usual name for what it holds."""
    if not chosen:
        return cells
    displaced = {name for use in chosen for name in USES[use]} | {*chosen.values()}
    kept = {name: cell for name, cell in cells.items() if name not in displaced}
    return kept | {
        name if use == "role" and name in FLAGS else USES[use][0]: cells[name]
        for use, name in chosen.items()
        if name in cells
    }


def who_in(cells: dict[str, Any]) -> Who:
    """A role may stand in the speaker's column, and a name in the role's."""
    stated, named = first_of(cells, "role"), first_of(cells, "speaker")
    if isinstance(named, dict):
        stated, named = (
            stated or named.get("role") or _flagged(cells_of(named)),
            first_of(cells_of(named), "speaker"),
        )
    if isinstance(stated, bool):
        stated = str(stated).lower()
    words = (stated, cells.get("type"), named)
    voice = next(filter(role_of, words), None) or _flagged(cells) or stated
    speaker = label(named) or (None if role_of(stated) else label(stated))
    return Who(
        role_of(voice), None if (speaker or "").lower() in _BARE_ROLES else speaker, label(voice)
    )


def _flagged(cells: dict[str, Any]) -> str | None:
    for name in sorted(FLAGS.keys() & cells.keys()):
        if (is_so := TRUTH.get(str(cells[name]).lower())) is not None:
            return "user" if is_so == FLAGS[name] else "assistant"
    return None
