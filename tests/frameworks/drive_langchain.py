import asyncio
from contextlib import aclosing
from uuid import uuid4

import langsmith
from langchain.agents import create_agent
from langchain_core.language_models.fake_chat_models import (
    GenericFakeChatModel,
    ParrotFakeChatModel,
)
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.outputs import ChatGenerationChunk
from langgraph.checkpoint.memory import InMemorySaver

from quoth.frameworks.langchain import QuothMemory
from tests.frameworks.script import SYSTEM, TOOL_RESULT, CutShort, ToolCall

langsmith.configure(enabled=False)
THREAD = {"configurable": {"thread_id": "chat"}}


def tables() -> str:
    """Count the free tables."""
    return TOOL_RESULT


class Model(GenericFakeChatModel):
    """LangChain's fake can neither take tools nor stream a call to one."""

    steps: list
    prompts: list

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, *arguments, **options):
        self.prompts.append([str(message.content) for message in messages])
        if isinstance(step := self.steps.pop(0), Exception):
            raise step
        calls = [{"name": "tables", "args": {}, "id": uuid4().hex}] * isinstance(step, ToolCall)
        self.messages = iter([AIMessage(getattr(step, "text", step), tool_calls=calls)])
        return super()._generate(messages, *arguments, **options)

    async def _astream(self, messages, *arguments, **options):
        hangs = isinstance(self.steps[0], CutShort)
        whole = self._generate(messages).generations[0].message
        yield ChatGenerationChunk(message=AIMessageChunk(whole.text, tool_calls=whole.tool_calls))
        if hangs:
            await asyncio.Event().wait()


def parrot():
    return ParrotFakeChatModel()


class Chat:
    def __init__(self, client, mode, before=(), **options):
        memory = QuothMemory(client, user_id=lambda run: run.context, **options)
        self.mode, self.model = mode, Model(messages=iter([]), steps=[], prompts=[])
        self.prompts = self.model.prompts
        self.agent = create_agent(
            self.model,
            [tables],
            system_prompt=SYSTEM,
            middleware=[*before, memory],
            checkpointer=InMemorySaver(),
        )

    def history(self):
        return str(list(self.agent.get_state_history(THREAD)))

    def say(self, user, text, *steps):
        self.model.steps += steps
        if self.mode == "sync":
            self.agent.invoke({"messages": [text]}, THREAD, context=user)
        else:
            asyncio.run(self.stream(user, text, isinstance(steps[-1], CutShort)))
        return self.agent.get_state(THREAD).values["messages"][-1].text

    async def stream(self, user, text, leaves):
        chunks = self.agent.astream(
            {"messages": [text]}, THREAD, context=user, stream_mode="messages"
        )
        async with aclosing(chunks):
            async for _ in chunks:
                if leaves:
                    return
