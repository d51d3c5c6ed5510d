"""Memory for Pydantic AI."""

import copy
import re
from dataclasses import replace
from typing import Any, Self

from ..extras import require
from .agent_memory import ASIDE, STEP, AgentMemory, Said, Turn

require("pydantic_ai", "pydantic-ai-slim")

from pydantic_ai import RunContext
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.messages import (
    ModelMessage,
    ModelResponse,
    RetryPromptPart,
    TextContent,
    TextPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models import ModelRequestContext

# What Pydantic AI makes up for a run that is given no id and no history.
_UUID7 = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f-]{21}")


class QuothMemory(AgentMemory[RunContext[Any]], AbstractCapability[Any]):
    """Pass it as `Agent(…, capabilities=[memory])`. The session is the run's `conversation_id`."""

    _agent = "quoth-pydantic-ai"
    _turn: Turn | None = None

    @classmethod
    def get_serialization_name(cls) -> None:
        return None

    async def for_run(self, ctx: RunContext[Any]) -> Self:
        return copy.copy(self)

    async def before_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        messages = request_context.messages
        parts = [(message, part) for message in messages for part in message.parts]
        chat = [_said(message, part, ctx) for message, part in parts]
        is_made_up = bool(_UUID7.fullmatch(str(ctx.conversation_id)))
        session = self._session_of(ctx, ctx.conversation_id, is_made_up=is_made_up)
        # What stands just before a run's prompt, such as a summary, is history.
        turn = self._turn = self._begin(session, chat, most_new=1 if ctx.prompt else None)
        if not (block := await self._context_async(turn)) or turn.place is None:
            return request_context
        asked, prompt = parts[turn.place]
        changed = _with_context(asked, prompt, block)
        return replace(request_context, messages=[changed if m is asked else m for m in messages])

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        if self._turn and response.state == "complete":
            await self._finish_async(self._turn, response.text or "")
        return response


def _said(message: ModelMessage, part: object, ctx: RunContext[Any]) -> Said:
    if isinstance(message, ModelResponse):
        return Said("assistant", part.content if isinstance(part, TextPart) else "")
    if not isinstance(part, UserPromptPart):
        return STEP if isinstance(part, ToolReturnPart | RetryPromptPart) else ASIDE
    # What a tool hands to the model beside its result comes as a user prompt too.
    follows_tool = any(isinstance(other, ToolReturnPart) for other in message.parts)
    if follows_tool and part.content != ctx.prompt:
        return STEP
    return Said("user", _text(part))


def _text(prompt: UserPromptPart) -> str:
    items = [prompt.content] if isinstance(prompt.content, str) else prompt.content
    texts = (item.content if isinstance(item, TextContent) else item for item in items)
    return "\n".join(text for text in texts if isinstance(text, str))


def _with_context(request: Any, prompt: Any, block: str) -> ModelMessage:
    own = prompt.content
    changed = replace(
        prompt, content=f"{block}\n\n{own}" if isinstance(own, str) else [block, *own]
    )
    copied: ModelMessage = replace(
        request, parts=[changed if part is prompt else part for part in request.parts]
    )
    return copied
