"""What compiling some text will take, before any of it is stored."""

import math

from quoth.types.imports import CompileEstimate
from quoth.types.settings import Settings

from ..text.tokens import count_tokens
from . import prompts
from .providers import endpoints
from .tasks import COMPILE

CHARACTERS_IN_A_TOKEN = 4


def of_text(settings: Settings, characters: int, conversations: int) -> CompileEstimate | None:
    """Each conversation takes a call or more, and each call repeats the instructions."""
    if settings.mode == "private" or settings.compiler is None:
        return None
    endpoint, text = (
        endpoints.as_defined_here(settings.compiler),
        characters // CHARACTERS_IN_A_TOKEN,
    )
    calls = max(conversations, math.ceil(text / endpoint.window_tokens))
    tokens = text + calls * count_tokens(prompts.INSTRUCTIONS[COMPILE])
    return CompileEstimate(settings.compiler, tokens, endpoint.usage(tokens, 0)["cost_usd"])
