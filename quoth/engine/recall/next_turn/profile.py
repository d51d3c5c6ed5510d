"""Begin a block with the user's profile."""

from collections.abc import Callable
from datetime import datetime

import apsw

from ...db.sql import Where
from ...facts.methods import current_facts
from ..context.block import Block, Excerpt
from ..slices import Slice


def pack_profile(
    db: apsw.Connection,
    permitted: Where,
    block: Block,
    *,
    at: datetime,
    share: float,
    is_held: Callable[[Slice], bool],
) -> list[Slice]:
    spare = int((1 - share) * block.room)
    facts = [fact for _, fact in current_facts(db, permitted, at)[0] if not is_held(fact)]
    return [fact for fact in facts if block.add(Excerpt.of(fact), spare)]
