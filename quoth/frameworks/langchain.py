"""Memory for LangChain's agents."""

from collections.abc import Awaitable, Callable
from typing import Any

from ..extras import require
from .agent_memory import ASIDE, STEP, AgentMemory, Said, Turn

require("langchain", "langchain")

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage
from langgraph.config import get_config
from langgraph.runtime import Runtime


class QuothMemory(AgentMemory[Runtime[Any]], AgentMiddleware[Any, Any]):
    """Pass it as `create_agent(…, middleware=[memory])`. The session is the run's `thread_id`."""

    _agent = "quoth-langchain"

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse]
    ) -> ModelResponse:
        turn = self._turn_of(request)
        response = handler(_with_context(request, turn, self._context(turn)))
        self._finish(turn, _reply(response))
        return response

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse]],
    ) -> ModelResponse:
        turn = self._turn_of(request)
        response = await handler(_with_context(request, turn, await self._context_async(turn)))
        await self._finish_async(turn, _reply(response))
        return response

    def _turn_of(self, request: ModelRequest[Any]) -> Turn:
        thread = get_config().get("configurable", {}).get("thread_id")
        session = self._session_of(request.runtime, thread)
        return self._begin(session, [_said(message) for message in request.messages])


def _said(message: BaseMessage) -> Said:
    if isinstance(message, SystemMessage):
        return ASIDE
    if isinstance(message, AIMessage):
        return Said("assistant", str(message.text))
    # Middleware writes in the user's role too, as with a summary, and signs what it writes.
    if isinstance(message, HumanMessage) and "lc_source" not in message.additional_kwargs:
        return Said("user", str(message.text))
    return STEP


def _reply(response: ModelResponse) -> str:
    return "\n".join(said.text for said in map(_said, response.result) if said.text)


def _with_context(request: ModelRequest[Any], turn: Turn, block: str) -> ModelRequest[Any]:
    if not block or turn.place is None:
        return request
    messages = list(request.messages)
    own = messages[turn.place].content
    content = (
        f"{block}\n\n{own}" if isinstance(own, str) else [{"type": "text", "text": block}, *own]
    )
    messages[turn.place] = messages[turn.place].model_copy(update={"content": content})
    return request.override(messages=messages)
