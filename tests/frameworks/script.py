"""What a fake model is told to do, besides giving a text or raising an error."""

from dataclasses import dataclass

SYSTEM = "You are a concierge."
TOOL_RESULT = "Twelve tables are free."


@dataclass
class ToolCall:
    text: str = ""


@dataclass
class CutShort:
    """A stream whose reader leaves after its first words."""

    text: str = "Half of"


class ModelDown(Exception):
    pass
