"""Users, agents, apps and runs."""

from dataclasses import replace

from rest_framework.request import Request
from rest_framework.response import Response

from quoth.engine.mem0 import Group
from quoth.types.common.validation import Input
from quoth.types.errors import InvalidInput

from ..services import mem0
from . import deletion, filters, mapping, shapes
from .base import Mem0View
from .inputs import Deletion, EntityPaging
from .shapes import Json

TYPES = {"user": "user", "agent": "agent", "app": "workspace", "run": "session"}


class Entities(Mem0View):
    def get(self, request: Request) -> Response:
        """One list, by type and then by name."""
        paging = EntityPaging.parse(self.params)
        totals: dict[str, int] = {}
        results: list[Json] = []
        for type, group_type in TYPES.items():
            query = {
                "type": group_type,
                "filters": {"shared": False} | (mapping.HAS_RUN if type == "run" else {}),
                "offset": max(0, paging.offset - sum(totals.values())),
                "limit": paging.page_size - len(results),
            }
            totals[f"total_{type}s"], groups = mem0.groups(self.caller, query)
            if type == "agent" and groups:
                groups = self._counting_own_memories(groups)
            results += [shapes.entity(self.caller, type, group) for group in groups]
        return Response(self.page(paging, sum(totals.values()), results) | totals)

    def _counting_own_memories(self, agents: list[Group]) -> list[Group]:
        """So that an agent's count is what a list or a delete by its id would reach."""
        named = {"agent_id": {"in": [agent.name for agent in agents]}}
        reached = filters.translate(named, self.caller.user_id).filters | {"shared": False}
        query = {"type": "agent", "filters": reached, "limit": len(agents)}
        own = {agent.name: agent.records for agent in mem0.groups(self.caller, query)[1]}
        return [replace(agent, records=own.get(agent.name, 0)) for agent in agents]


class OneEntity(Mem0View):
    def delete(self, request: Request, type: str, name: str) -> Response:
        """Given an empty or misspelt id, the clients call this for every entity. Hence `admin`.

        One that is not there is no error: in `reset`, an agent is gone once its users are.
        """
        deletion.require_admin(self.caller, "Deleting a whole entity")
        Deletion.parse(self.params)
        Input.parse(self.body)
        if type not in TYPES:
            raise InvalidInput(f"must be one of {', '.join(TYPES)}", field="type")
        # As a list, a name is never a wildcard.
        condition = {"in": [name]} if name == mapping.ANY else name
        selection = filters.translate({f"{type}_id": condition}, self.caller.user_id)
        receipt = deletion.erase(self.caller, selection)
        if type == "agent":
            mem0.delete_agent(self.caller, name)
        return Response(receipt)
