"""Read and verify the audit trail."""

from typing import Unpack

from quoth.types import keywords
from quoth.types.audit import AuditPage, ChainCheck, MemoryAuditQuery

from ..base import Methods
from ..db import access
from . import store as audit


class AuditMethods(Methods):
    def audit(self, /, **options: Unpack[keywords.MemoryAuditQuery]) -> AuditPage:
        """One page of the trail."""
        access.require_unlimited(self.actor)
        query = MemoryAuditQuery.parse(options)
        with self._database.query() as db:
            return audit.page(db, query)

    def verify_audit(self) -> ChainCheck:
        """Reads page by page, so that a long trail does not hold up an erasure."""
        access.require_unlimited(self.actor)
        sound = ChainCheck(entries=0, head="", broken_at=None)
        while True:
            with self._database.read() as db:
                further = audit.check_further(db, sound)
            if further.broken_at or further == sound:
                return further
            sound = further
