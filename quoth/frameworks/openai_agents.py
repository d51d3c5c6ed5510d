"""Memory for the OpenAI Agents SDK."""

from typing import Any
from weakref import WeakKeyDictionary

from ..extras import require
from ..types.content import read_message
from .agent_memory import ASIDE, STEP, AgentMemory, Said, Turn

require("agents", "openai-agents")

from agents import (
    Agent,
    ItemHelpers,
    ModelResponse,
    RunContextWrapper,
    RunHooks,
    TResponseInputItem,
)

_turns: WeakKeyDictionary[RunContextWrapper[Any], Turn] = WeakKeyDictionary()


class QuothMemory(AgentMemory[RunContextWrapper[Any]], RunHooks[Any]):
    """Pass it as `Runner.run(agent, …, hooks=memory)`. It follows handoffs, and stays out of
    agents that run as tools, whose prompts are not the user's words."""

    _agent = "quoth-openai-agents"

    async def on_llm_start(
        self,
        context: RunContextWrapper[Any],
        agent: Agent[Any],
        system_prompt: str | None,
        input_items: list[TResponseInputItem],
    ) -> None:
        chat = [_said(item) for item in input_items]
        turn = _turns[context] = self._begin(self._session_of(context), chat)
        if block := await self._context_async(turn):
            # The list is this call's own. The SDK knows what it has sent by each item's identity,
            # so the user's is left as it is.
            input_items.insert(turn.place or 0, {"role": "user", "content": block})

    async def on_llm_end(
        self, context: RunContextWrapper[Any], agent: Agent[Any], response: ModelResponse
    ) -> None:
        if turn := _turns.pop(context, None):
            texts = filter(None, map(ItemHelpers.extract_text, response.output))
            await self._finish_async(turn, "\n".join(texts))


def _said(item: Any) -> Said:
    if item.get("role") in ("system", "developer"):
        return ASIDE
    if item.get("role") not in ("user", "assistant"):
        return STEP
    return Said(item["role"], "\n".join(said.text for said in read_message(item).said))
