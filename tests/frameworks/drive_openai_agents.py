import asyncio
from uuid import uuid4

from agents import Agent, Runner, SQLiteSession, function_tool, set_tracing_disabled
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call
from openai.types.responses import ResponseTextDeltaEvent

from quoth.frameworks.openai_agents import QuothMemory
from tests.frameworks.script import SYSTEM, TOOL_RESULT, CutShort, ToolCall

set_tracing_disabled(True)


@function_tool
def tables() -> str:
    return TOOL_RESULT


def scripted(step):
    if isinstance(step, CutShort):

        async def events(call):
            place = {"content_index": 0, "item_id": "m", "output_index": 0, "sequence_number": 0}
            kind = "response.output_text.delta"
            yield ResponseTextDeltaEvent(type=kind, delta=step.text, logprobs=[], **place)
            await asyncio.Event().wait()

        return ModelStep.stream(events)
    if isinstance(step, ToolCall):
        return [*scripted(step.text), function_call("tables", {}, call_id=uuid4().hex)]
    if isinstance(step, str):
        return [assistant_message(step, item_id=uuid4().hex)] if step else []
    return step


def parrot():
    return ScriptedModel([ModelStep.respond(lambda call: scripted(str(call.input)))] * 2)


class Chat:
    def __init__(self, client, mode, **options):
        self.memory = QuothMemory(client, user_id=lambda run: run.context, **options)
        self.model, self.session, self.mode = ScriptedModel(), SQLiteSession("chat"), mode
        self.agent = Agent("Concierge", instructions=SYSTEM, model=self.model, tools=[tables])

    @property
    def prompts(self):
        return [[call.system_instructions, *map(str, call.input)] for call in self.model.calls]

    def history(self):
        return str(asyncio.run(self.session.get_items()))

    def say(self, user, text, *steps):
        self.model.extend(map(scripted, steps))
        options = {"context": user, "hooks": self.memory, "session": self.session}
        if self.mode == "sync":
            return Runner.run_sync(self.agent, text, **options).final_output
        return asyncio.run(self.stream(text, isinstance(steps[-1], CutShort), options))

    async def stream(self, text, leaves, options):
        result = Runner.run_streamed(self.agent, text, **options)
        async for event in result.stream_events():
            if leaves and event.type == "raw_response_event":
                result.cancel()
        return result.final_output
