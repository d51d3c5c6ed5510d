"""Change a memory's settings."""

from collections.abc import Callable
from typing import Any

import apsw

from ..enrich.embedding import OFF
from ..errors import InvalidInput
from ..selectors import Justified
from ..settings import Settings, SettingsChange
from ..store import access, audit, backlog, purging, settings
from ..store.erasure import Erasure
from .base import Verbs

_FREES_JOBS = {"mode", "compiler", "spending_cap_usd", "token_cap"}


class Configuring(Verbs):
    _scrubbed: Callable[..., Erasure]

    def configure(self, /, **changes: Any) -> Settings:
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

    def purge(self, /, **why: Any) -> Erasure:
        """Erase what compilers made. Raw records and callers' own facts stay."""
        access.require_unlimited(self.actor)
        reason = Justified.parse(why).reason
        return self._scrubbed(self._write(lambda db: self._begin_purge(db, reason)))

    def _begin_purge(self, db: apsw.Connection, reason: str | None) -> str:
        if settings.load(db).mode != "private":
            raise InvalidInput("Only a project in Private mode can purge what compilers made.")
        return purging.begin(db, self.actor, reason)


def _leave_intelligence(db: apsw.Connection, change: SettingsChange) -> None:
    if change.derived is None and (made := purging.count(db).total):
        raise InvalidInput(
            f"must be keep or purge, for the records that compilers made ({made:,})",
            field="derived",
        )
    backlog.drop(db)
