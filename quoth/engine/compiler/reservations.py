"""Set aside the most that a call can cost, so that calls made together stay under the caps."""

import math
from typing import NamedTuple

import apsw

from quoth.types.common import clock
from quoth.types.errors import QuotaExceeded
from quoth.types.settings import Settings

from ..text.tokens import count_tokens
from . import ledger
from .answers import Request
from .providers.endpoints import MILLION, Endpoint

MARGIN = 1.25  # A prompt's tokens are only estimated.
SHORTEST_REPLY = 200
SPARE_SECONDS = 60


class _Amount(NamedTuple):
    tokens: float
    cost_usd: float


def take(
    db: apsw.Connection, call_id: str, settings: Settings, endpoint: Endpoint, request: Request
) -> int | None:
    """How many tokens the reply may have, or None while other calls hold the room.

    A call that has the rest of a cap to itself gets a shorter reply, if only that fits.
    """
    if settings.token_cap is None and settings.spending_cap_usd is None:
        return endpoint.output_tokens
    db.execute("DELETE FROM reservations WHERE until < ?", (clock.now(),))
    prompt = request.instructions + request.material + str(request.schema)
    read, left = math.ceil(MARGIN * count_tokens(prompt)), _left(db, settings)
    written = _longest_reply(settings, endpoint, read, left)
    most, usual_cost = _most(db, settings, endpoint, read, written)
    if endpoint.input_price is None and usual_cost > left.cost_usd:
        raise _too_little(f"${settings.spending_cap_usd:,.2f}")
    wanted = _Amount(*map(min, most, left))
    sql = "SELECT count(*), total(tokens), total(cost_usd) FROM reservations"
    others, *held = db.execute(sql).get
    if others and any(w + h > room for w, h, room in zip(wanted, held, left, strict=True)):
        return None
    # The last read of a call may begin just before its deadline.
    until = clock.now() + round((2 * request.timeout + SPARE_SECONDS) * clock.SECOND)
    cost = wanted.cost_usd if math.isfinite(wanted.cost_usd) else 0
    sql = "INSERT INTO reservations VALUES (?, ?, ?, ?)"
    db.execute(sql, (call_id, math.ceil(wanted.tokens), cost, until))
    return written


def release(db: apsw.Connection, call_id: str) -> None:
    db.execute("DELETE FROM reservations WHERE id = ?", (call_id,))


def _left(db: apsw.Connection, settings: Settings) -> _Amount:
    spent, tokens, dollars = ledger.total(db), settings.token_cap, settings.spending_cap_usd
    return _Amount(
        math.inf if tokens is None else tokens - spent.tokens,
        math.inf if dollars is None else dollars - (spent.cost_usd or 0),
    )


def _longest_reply(settings: Settings, endpoint: Endpoint, read: int, left: _Amount) -> int:
    shortest, by_cost = min(SHORTEST_REPLY, endpoint.output_tokens), math.inf
    if endpoint.input_price is not None:
        spare = left.cost_usd * MILLION - read * endpoint.input_price
        by_cost = spare / endpoint.output_price if endpoint.output_price else math.inf
        by_cost = by_cost if spare >= 0 else 0
    if (most := min(endpoint.output_tokens, left.tokens - read, by_cost)) >= shortest:
        return int(most)
    if by_cost < shortest:
        raise _too_little(f"${settings.spending_cap_usd:,.2f}")
    raise _too_little(f"{settings.token_cap:,} tokens")


def _too_little(cap: str) -> QuotaExceeded:
    return QuotaExceeded(f"Too little is left of this month's cap of {cap} to call the model.")


def _most(
    db: apsw.Connection, settings: Settings, endpoint: Endpoint, read: int, written: int
) -> tuple[_Amount, float]:
    """The most that a call can take, and what one has usually cost.

    The first is no less than the usual, as a command line adds a prompt of its own.
    Until a call has shown what the provider charges, one with no price takes all that is left.
    """
    sql = """SELECT max(1.0 * (input_tokens + output_tokens) / (calls - uncounted_calls)),
            max(cost_usd / (calls - unpriced_calls)),
            max(cost_usd / (input_tokens + output_tokens)), total(unpriced_calls)
        FROM ledger WHERE compiler = ? AND model = ? AND day >= date(?, '-31 days')"""
    given = (settings.compiler, endpoint.model_name, str(ledger.today()))
    usual_tokens, usual_cost, price, unpriced = db.execute(sql, given).get
    tokens = max(read + written, usual_tokens or 0)
    cost = endpoint.usage(read, written)["cost_usd"]
    if cost is None:
        cost = math.inf if usual_cost is None and not unpriced else tokens * (price or 0)
    return _Amount(tokens, max(cost, usual_cost or 0)), usual_cost or 0
