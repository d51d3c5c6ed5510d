import asyncio

from pydantic_ai import Agent, ModelResponse, TextPart, ToolCallPart, ToolReturn
from pydantic_ai.models.function import DeltaToolCall, FunctionModel

from quoth.frameworks.pydantic_ai import QuothMemory
from tests.frameworks.script import SYSTEM, TOOL_RESULT, CutShort, ToolCall


def tables() -> ToolReturn:
    return ToolReturn(TOOL_RESULT, content="A plan of the room.")


def parrot():
    return FunctionModel(lambda shown, info: ModelResponse([TextPart(shown[-1].parts[-1].content)]))


class Chat:
    def __init__(self, client, mode, **options):
        memory = QuothMemory(client, user_id=lambda run: run.deps, **options)
        model = FunctionModel(self.answer, stream_function=self.answer_slowly)
        self.agent = Agent(model, instructions=SYSTEM, tools=[tables], capabilities=[memory])
        self.mode, self.steps, self.prompts, self.messages = mode, [], [], []

    def next_step(self, messages, info):
        parts = [part for message in messages for part in message.parts]
        self.prompts.append([info.instructions, *(str(getattr(p, "content", "")) for p in parts)])
        if isinstance(step := self.steps.pop(0), Exception):
            raise step
        return step

    def answer(self, messages, info):
        if isinstance(step := self.next_step(messages, info), ToolCall):
            return ModelResponse([TextPart(step.text), ToolCallPart("tables", {})])
        return ModelResponse([TextPart(step)])

    async def answer_slowly(self, messages, info):
        step = self.next_step(messages, info)
        if text := getattr(step, "text", step):
            yield text[:3]
            yield text[3:]
        if isinstance(step, ToolCall):
            yield {1: DeltaToolCall("tables", "{}")}

    def history(self):
        return str(self.messages)

    def say(self, user, text, *steps):
        self.steps += steps
        options = {"deps": user, "message_history": self.messages, "conversation_id": "chat"}
        if self.mode == "sync":
            result = self.agent.run_sync(text, **options)
        elif not (result := asyncio.run(self.stream(text, steps, options))):
            return None
        self.messages = result.all_messages()
        return self.messages[-1].text

    async def stream(self, text, steps, options):
        if isinstance(steps[0], ToolCall):  # `run_stream` would take its text for the answer.
            async with self.agent.run_stream_events(text, **options) as events:
                return [event async for event in events][-1].result
        async with self.agent.run_stream(text, **options) as result:
            async for _ in result.stream_text(debounce_by=None):
                if isinstance(steps[-1], CutShort):
                    return None
        return result
