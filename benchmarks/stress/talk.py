"""Invented messages and questions, so that no data set is needed."""

from random import Random

PEOPLE = "my sister,our landlord,the dentist,a colleague,my coach,the plumber,Grandma".split(",")
DEEDS = "repaired,sold,borrowed,painted,lost,recommended,insured,returned,photographed".split(",")
THINGS = (
    "kayak violin bicycle telescope greenhouse piano laptop tent camera sofa boiler canoe "
    "passport drone aquarium typewriter lawnmower chessboard"
).split()
PLACES = "Porto Leeds Osaka Tartu Quito Perth Bergen Nairobi Lyon Austin".split()
TIMES = "yesterday,last week,on Monday,two months ago,this morning,in March".split(",")
ASIDES = (
    "It cost more than we had planned, but nobody minded.",
    "I still have to send the receipt and tell the others about it.",
    "That took most of the afternoon, because the trains were late again.",
    "",
)


def message(chance: Random) -> str:
    who, did, thing, place, when, aside = map(
        chance.choice, (PEOPLE, DEEDS, THINGS, PLACES, TIMES, ASIDES)
    )
    return f"So {who} {did} the {thing} in {place} {when}. {aside}".strip()


def question(chance: Random, about: str = "") -> str:
    """On the subject of a message, if one is given."""
    thing = next((thing for thing in THINGS if thing in about), None) or chance.choice(THINGS)
    return f"Who {chance.choice(DEEDS)} the {thing}, and where was that?"
