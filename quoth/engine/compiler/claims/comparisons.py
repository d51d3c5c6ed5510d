"""Which facts are worth comparing, and which of a model's verdicts on them can be believed."""

from quoth.types.common.clock import parse_time

from ..answers import Rulings
from ..tasks import Item, Verdict
from .support import content, denies, mostly_in, specifics, telling

RELATED_TO_EACH = 4


def topic(fact: Item) -> set[str]:
    """Its words and its key's, less those for its subject, which all of a user's facts share."""
    key = (fact["key"] or "").partition(".")[2].replace("_", " ").replace(".", " ")
    return content(f"{fact['text']} {key}") - content(f"user {fact['subject'] or ''}")


def closest(wanted: set[str], topics: dict[int, set[str]], most: int) -> list[int]:
    """The facts whose topics share the most with `wanted`. Ties keep their order."""
    return sorted(topics, key=lambda pk: -len(wanted & topics[pk]) / (3 + len(topics[pk])))[:most]


def related(new: list[Item], others: list[Item]) -> set[int]:
    """The new facts that resemble any other, and those that they resemble most."""
    topics = {fact["pk"]: topic(fact) for fact in [*new, *others]}
    found: set[int] = set()
    for pk in (fact["pk"] for fact in new):
        alike = {other: its for other, its in topics.items() if other != pk and its & topics[pk]}
        if alike:
            found.update([pk], closest(topics[pk], alike, RELATED_TO_EACH))
    return found


def verdicts(answer: Rulings, facts: list[Item]) -> list[Verdict | None]:
    """The verdicts that displace a fact, with None in place of each that is not believed."""
    numbered = dict(enumerate(facts, start=1))
    found: list[Verdict | None] = []
    for ruling in answer.verdicts[: 2 * len(facts)]:
        if ruling.verdict == "current":
            continue
        fact, winner = numbered.get(ruling.fact), numbered.get(ruling.by or 0)
        if fact and winner and _is_plausible(fact, winner, ruling.verdict):
            found.append((fact["pk"], winner["pk"], ruling.verdict))
        else:
            found.append(None)
    return found


def _is_plausible(fact: Item, winner: Item, verdict: str) -> bool:
    subjects = {subject.casefold() for one in (fact, winner) if (subject := one["subject"])}
    if not (fact["new"] or winner["new"]) or len(subjects) > 1 or fact["role"] != winner["role"]:
        return False
    if verdict == "superseded":
        is_later = parse_time(winner["said_at"]) > parse_time(fact["said_at"])
        return is_later and bool(topic(fact) & topic(winner))
    said = content(winner["text"])
    return (
        denies(fact["text"]) == denies(winner["text"])
        and specifics(fact["text"]) | telling(fact["value"] or "") <= said
        and mostly_in(telling(fact["text"]) & topic(fact), said, 0.6)
    )
