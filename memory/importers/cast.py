"""Who is taken for the user, who for the assistant, and who is someone else."""

import zlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from quoth.types.imports import MOST_SPEAKERS, Side
from quoth.types.records import THIRD_PARTY

MOST_USERS, MOST_GROUPS = 50_000, 1000
WHOLE_UPLOAD = -1  # In place of a user's checksum, for when all of it goes to one user.


@dataclass(slots=True)
class Cast:
    """The speakers of one upload."""

    chosen: Mapping[str, Side] = field(default_factory=dict)
    user_id: str | None = None
    groups: set[int] = field(default_factory=set)
    """As in `Preview`."""
    known_owners: Collection[str] = ()
    """Of chats between people, as an earlier reading of the upload found them."""
    owners: set[str] = field(default_factory=set)
    sides: dict[str, str] = field(default_factory=dict)
    """What the preview shows."""
    unknown: dict[str, str] = field(default_factory=dict)
    """Roles that are neither known nor chosen, each with the reason for the doubt."""
    _first_person: dict[int, str] = field(default_factory=dict)
    _others: set[str | None] = field(default_factory=set)

    @property
    def has_group(self) -> bool:
        return WHOLE_UPLOAD in self.groups if self.user_id else bool(self.groups - {WHOLE_UPLOAD})

    @property
    def has_late_owner(self) -> bool:
        """They had spoken before a later chat showed whose the upload is."""
        return not self._others.isdisjoint(self.owners) and "user" not in self.chosen.values()

    def assign(
        self, place: str, fields: dict[str, Any], voice: str | None, *, among_people: bool
    ) -> None:
        """Give a record its role. `voice` is the file's word for that."""
        speaker, role = fields.get("speaker"), fields.get("role")
        names = [name for name in (speaker, voice, role) if name]
        side: str | None = next((self.chosen[name] for name in names if name in self.chosen), None)
        if voice and not role and (speaker == voice or speaker not in self.chosen):
            if not side and len(self.unknown) < MOST_SPEAKERS:
                self.unknown.setdefault(voice, f"The role at {place} is not one that Quoth knows.")
            names, side = [voice], side or "other"
        elif speaker and role in (None, "user") and side != "assistant":
            user_id = self.user_id or fields.get("user_id")
            is_in_group = self._meet(fields.get("user_id"), speaker)
            if among_people and speaker in self.known_owners:
                self.owners.add(speaker)
            if speaker not in self.chosen and side in (None, "user"):
                is_alone = not (among_people or is_in_group)
                side = "user" if is_alone or self._is_user(speaker, user_id) else "other"
        is_shown = names and (side or role in ("user", "assistant"))
        is_owner = among_people and side == "user" and len(self.sides) < 2 * MOST_SPEAKERS
        if is_shown and (len(self.sides) < MOST_SPEAKERS or is_owner or names[0] in self.chosen):
            self.sides.setdefault(names[0], side or str(role))
        if side == "other":
            fields["metadata"] = fields.get("metadata", {}) | {THIRD_PARTY: True}
            if among_people and len(self._others) < MOST_USERS:
                self._others.add(speaker)
        if side:
            fields["role"] = "user" if side == "other" else side

    def meet_owner(self, user_id: str | None, speaker: str) -> None:
        self.owners.add(speaker)
        self._meet(user_id, speaker)

    def _meet(self, user_id: str | None, speaker: str) -> bool:
        """Whether others are known to speak in the same memory. `user_id` is the file's."""
        own, person = zlib.crc32((user_id or "").encode()), speaker.casefold()
        for key in (WHOLE_UPLOAD, own):
            if len(self._first_person) < MOST_USERS:
                self._first_person.setdefault(key, person)
            if self._first_person.get(key, person) != person and len(self.groups) < MOST_GROUPS:
                self.groups.add(key)
        is_full = len(self.groups) == MOST_GROUPS
        return is_full or (WHOLE_UPLOAD if self.user_id else own) in self.groups

    def _is_user(self, speaker: str, user_id: str | None) -> bool:
        """A choice of the user overrules what the file or the user's id suggests."""
        is_named = speaker in self.owners or speaker.casefold() == (user_id or "").casefold()
        return is_named and "user" not in self.chosen.values()
