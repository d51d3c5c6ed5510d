"""Change a memory's settings."""

from typing import Any

import apsw

from ..enrich.embedding import OFF
from ..errors import InvalidInput
from ..settings import Settings, SettingsChange
from ..store import access, audit, settings
from .base import Verbs


class Configuring(Verbs):
    def configure(self, /, **changes: Any) -> Settings:
        """Change some of the `Settings`, and return them all."""
        access.require_unlimited(self.actor)
        parsed = SettingsChange.parse(changes)
        if parsed.embedding_model.lower() == OFF:
            raise InvalidInput(
                "must name a model; QUOTH_EMBEDDING_MODEL=none turns embeddings off",
                field="embedding_model",
            )

        def apply(db: apsw.Connection) -> Settings:
            before = settings.load(db).model_dump(mode="json")
            settings.save(db, parsed)
            after = settings.load(db).model_dump(mode="json")
            if changed := {name: value for name, value in after.items() if value != before[name]}:
                audit.log(
                    db, self.actor, "settings.changed", reason=parsed.reason, settings=changed
                )
            self.embedding.follow_settings(db)
            return settings.load(db)

        return self._write(apply)
