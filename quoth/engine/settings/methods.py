"""Change a memory's settings."""

from collections.abc import Callable
from typing import Unpack

import apsw

from quoth.types import keywords
from quoth.types.erasure import Erasure
from quoth.types.errors import Forbidden, InvalidInput
from quoth.types.selections import Justified
from quoth.types.settings import OneUser, Settings, SettingsChange, UserChange, UserSettings

from ..audit import store as audit
from ..base import Methods
from ..compiler import backlog, purges
from ..db import access
from ..embeddings.embedding_jobs import OFF
from ..facts import backfill
from . import store as settings
from . import users

_FREES_JOBS = {"mode", "compiler", "spending_cap_usd", "token_cap"}


class SettingsMethods(Methods):
    _scrubbed: Callable[..., Erasure]

    def configure(self, /, **changes: Unpack[keywords.SettingsChange]) -> Settings:
        """Change some of the `Settings`, and return them all."""
        access.require_unlimited(self.actor)
        parsed = SettingsChange.parse(changes)
        if parsed.embedding_model.lower() == OFF:
            raise InvalidInput(
                "must name a model; QUOTH_EMBEDDING_MODEL=none turns embeddings off",
                field="embedding_model",
            )

        def apply(db: apsw.Connection) -> tuple[Settings, str | None]:
            before = settings.load(db).model_dump(mode="json")
            settings.save(db, parsed)
            after = settings.load(db).model_dump(mode="json")
            if changed := {name: value for name, value in after.items() if value != before[name]}:
                audit.log(
                    db, self.actor, "settings.changed", reason=parsed.reason, settings=changed
                )
            self._embedding.follow_settings(db)
            if changed.get("mode") == "private":
                _leave_intelligence(db, parsed)
            if _FREES_JOBS & changed.keys():
                backlog.hurry(db)
            purge = self._begin_purge(db, parsed.reason) if parsed.derived == "purge" else None
            return settings.load(db), purge

        saved, purge = self._write(apply)
        if purge:
            self._scrubbed(purge)
        return saved

    def user_settings(self, /, **whose: Unpack[keywords.OneUser]) -> UserSettings:
        """Those of the end user `user_id`. One who is not known has the defaults."""
        user_id = access.acting_user(self.actor, OneUser.parse(whose).user_id) or access.UNNAMED
        with self._database.read() as db:
            return _settings_of(db, user_id)

    def configure_user(self, /, **changes: Unpack[keywords.UserChange]) -> UserSettings:
        """Set an end user's `timezone`. Records that are stored already keep their dates."""
        change = UserChange.parse(changes)
        user_id = access.acting_user(self.actor, change.user_id) or access.UNNAMED
        if self.actor.scopes is not None:
            raise Forbidden("A user's settings hold in every scope, and this key has only some.")

        with self._database.write() as db:
            is_given = "timezone" in change.model_fields_set
            if is_given and change.timezone != users.own_timezone(db, user_id):
                users.set_timezone(db, user_id, change.timezone)
                # The zone tells where they live, and the trail outlasts their erasure.
                audit.log(db, self.actor, "user.changed", user_id=user_id, fields=["timezone"])
            return _settings_of(db, user_id)

    def purge(self, /, **why: Unpack[keywords.Justified]) -> Erasure:
        """Erase what compilers made. Raw records and callers' own facts stay."""
        access.require_unlimited(self.actor)
        reason = Justified.parse(why).reason
        return self._scrubbed(self._write(lambda db: self._begin_purge(db, reason)))

    def _begin_purge(self, db: apsw.Connection, reason: str | None) -> str:
        if settings.load(db).mode != "private":
            raise InvalidInput("Only a project in Private mode can purge what compilers made.")
        backfill.begin(db)  # Or what was said in Intelligence mode would leave no fact at all.
        return purges.begin(db, self.actor, reason)


def _settings_of(db: apsw.Connection, user_id: str) -> UserSettings:
    own = users.own_timezone(db, user_id)
    return UserSettings(user_id or None, own, users.timezone_of(db, user_id))


def _leave_intelligence(db: apsw.Connection, change: SettingsChange) -> None:
    if change.derived is None and (made := purges.count(db).total):
        raise InvalidInput(
            f"must be keep or purge, for the records that compilers made ({made:,})",
            field="derived",
        )
    backlog.drop(db)
