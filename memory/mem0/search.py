"""Search and list memories."""

from collections.abc import Iterator

from rest_framework.request import Request
from rest_framework.response import Response

from accounts.access import Caller
from quoth.types import limits
from quoth.types.common.nulls import without_nulls
from quoth.types.errors import InvalidInput
from quoth.types.recall import Fact, Hit, Recall
from quoth.types.records import Filters

from ..services import mem0, recall, records
from . import filters, mapping, shapes
from .base import Mem0View
from .filters import Narrowed
from .inputs import Filtered, Listing, Search
from .shapes import Json

LONGEST_WHOLE = 4000  # Of a longer record, a search gives the passage that matched.

# A fact that rules drew is a sentence of a message that is listed too.
_LISTED: Filters = {"shared": False, "provenance.tool": {"ne": "rules"}}


class Searches(Mem0View):
    def post(self, request: Request) -> Response:
        search = Search.parse(self.body)
        if search.show_expired:
            message = "is not supported in a search, as nothing expired is ranked; use get_all"
            raise InvalidInput(message, field="show_expired")
        selection = _selection(self.caller, search)
        user_id = selection.user_for(self.caller.user_id)
        question = {
            "query": search.query,
            "user_id": user_id,
            "all_users": user_id is None,
            "include_shared": False,
            "scopes": search.scopes or mapping.default_scopes(self.caller),
            "filters": _other_filters(selection, user_id),
            "limit": min(search.top_k, limits.RESULTS),
            "min_score": search.threshold,
            "rerank": search.rerank,
            "now": search.reference_date,
            "context": False,
        }
        recalled = recall.recall(self.caller, without_nulls(question))
        found = list(_memories(self.caller, recalled, search))
        return Response({"results": found[: search.top_k]})


class Lists(Mem0View):
    def post(self, request: Request) -> Response:
        paging = {name: self.params[name] for name in self.params.keys() & {"page", "page_size"}}
        listing = Listing.parse(self.body | paging)
        selection = _selection(self.caller, listing)
        for name, field, operator in (
            ("start_date", "created_at", "gte"),
            ("end_date", "created_at", "lte"),
            ("keywords", "keywords", "icontains"),
        ):
            if (value := getattr(listing, name)) is not None:
                selection = filters.narrowed(selection, field, {operator: value}, path=name)
        query = {
            "user_id": selection.user_for(self.caller.user_id),
            "scopes": listing.scopes or mapping.default_scopes(self.caller),
            "filters": mapping.joined([selection.filters, _LISTED]),
            "include_expired": listing.show_expired,
            "current_only": listing.latest_only,
            "offset": listing.offset,
            "limit": listing.page_size,
        }
        found = mem0.query(self.caller, without_nulls(query))
        memories = (shapes.memory(one, found.replaced_by.get(one.id)) for one in found.results)
        results = [shapes.projected(memory, listing.fields) for memory in memories]
        return Response(self.page(listing, found.count, results))


def _selection(caller: Caller, reading: Filtered) -> Narrowed:
    selection = filters.translate(reading.filters, caller.user_id) if reading.filters else None
    if selection is None or not selection.has_entity:
        raise InvalidInput(f"must ask for one of {', '.join(mapping.IDS)}", field="filters")
    if reading.categories:
        tagged = {"in": reading.categories}
        selection = filters.narrowed(selection, "categories", tagged, path="categories")
    if reading.metadata:
        selection = filters.narrowed(selection, "metadata", reading.metadata, path="metadata")
    return selection


def _other_filters(selection: Narrowed, user_id: str | None) -> Filters:
    """Less what `user_id` says already, so that a plain search shares REST's cached selection."""
    return {} if selection.filters == {"user_id": user_id} else selection.filters


def _memories(caller: Caller, recalled: Recall, search: Search) -> Iterator[Json]:
    """Hits and facts, best first. A fact that only repeats a hit's words is left out."""
    facts = [f for f in recalled.facts if not any(f.text in hit.text for hit in recalled.hits)]
    ranked: list[Hit | Fact] = [*recalled.hits, *facts]
    ranked.sort(key=lambda found: -(found.score or 0))
    stored = records.get_many(caller, [found.record_id for found in ranked])
    for found in ranked:
        later = next(iter(found.replaced_by), None) if isinstance(found, Hit) else found.replaced_by
        record = stored.get(found.record_id)
        if record and not (later and search.latest_only):
            text = record.text if len(record.text) <= LONGEST_WHOLE else found.text
            memory = shapes.memory(record, later) | {"memory": text, "score": found.score}
            yield shapes.projected(memory, search.fields)
