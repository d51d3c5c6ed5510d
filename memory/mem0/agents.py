"""What an agent's id reaches in Mem0's filters.

Mem0 gives what it infers from a user's words the user's id and no agent's, so there an agent's id
finds only the agent's own memories. A message in Quoth keeps both ids, and the same condition
would find, or erase, every user's conversations with that agent.
"""

from collections.abc import Iterator
from typing import Any

from quoth.types.records import Filters

from . import mapping


def _own_memories(*users: str) -> Filters:
    """The records that Mem0 would have given their agent's id, and all those of these users."""
    return {
        "or": [
            {"user_id": {"in": [None, *sorted(users)]}},
            {"provenance.tool": mapping.VERBATIM},
            {"provenance.provider": mapping.IMPORTED},
        ]
    }


def confined(filters: Filters, users: frozenset[str] = frozenset()) -> Filters:
    """The filters, where an agent's id reaches a user's messages only if ANDed with that user.

    `users` are those that the enclosing conditions ask for. A `not` is left alone: it only
    excludes, and should exclude all that has the id.
    """
    conditions = list(_conjuncts(filters))
    if any(name == "user_id" and _asked_for(test) for name, test in conditions):
        return filters
    named = [_users_in({name: test}) for name, test in conditions]
    parts = []
    for at, (name, test) in enumerate(conditions):
        beside = users.union(*named[:at], *named[at + 1 :])
        parts.append({name: [confined(one, beside) for one in test] if name == "or" else test})
        if name == "agent_id" and _asked_for(test) and mapping.ANY not in beside:
            parts.append(_own_memories(*beside))
    return mapping.joined(parts)


def _conjuncts(filters: Filters) -> Iterator[tuple[str, Any]]:
    for name, test in filters.items():
        if name == "and":
            for part in test:
                yield from _conjuncts(part)
        else:
            yield name, test


def _users_in(filters: Filters) -> set[str]:
    users: set[str] = set()
    for name, test in _conjuncts(filters):
        if name == "user_id":
            users.update(_asked_for(test))
        elif name == "or":
            users.update(*map(_users_in, test))
    return users


def _asked_for(test: Any) -> list[str]:
    """The ids that a condition on an id asks for. "All but this one" asks for none."""
    if isinstance(test, str):
        return [test]
    return [mapping.ANY] if test == mapping.IS_SET else list(test.get("in", ()))
