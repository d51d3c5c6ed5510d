"""The compute step of a compiler's jobs. It needs no file and holds no lock."""

from typing import Any

from . import answers, prompts
from .answers import Compilation, Lessons, Malformed, Reply, Request, Rulings, Shape
from .claims import comparisons
from .claims.grounds import Grounds
from .providers import endpoints
from .providers.endpoints import Endpoint
from .tasks import CALLS, COMPILE, CompilerError, CompileTask, Item, Result, TokenUsage, new_result

TRIAL = "I moved to Porto last week, and I am allergic to walnuts."


def compute(task: CompileTask) -> Result:
    """A provider's failure is part of the result, which also says what had been paid by then."""
    result = new_result()
    if task["compiler"] is None or not task["items"]:
        return result
    try:
        endpoint = endpoints.find(task["compiler"])
        result["model"] = endpoint.model_name
        answer = _answer(task, endpoint, result["calls"])
    except CompilerError as error:
        result["problem"] = error.problem
        return result
    result["answer"] = answer.model_dump()
    checked: list[Any] = []
    if isinstance(answer, Rulings):
        checked = comparisons.verdicts(answer, task["items"])
        result["verdicts"] = [verdict for verdict in checked if verdict]
    elif isinstance(answer, Compilation | Lessons):
        grounds = Grounds(task)
        checked = (
            grounds.lessons(answer) if isinstance(answer, Lessons) else grounds.compilation(answer)
        )
        origin = {"provider": endpoint.provider, "model": endpoint.model, "tool": "compiler"}
        common = task["owner"] | {"provenance": origin}
        result["records"] = [common | record for record in checked if record]
    result["dropped"] = checked.count(None)
    return result


def trial(compiler: str, timeout: float) -> CompileTask:
    """A task about an invented sentence, for testing a compiler with none of anyone's memory."""
    item = Item(
        pk=0,
        id="",
        stamp="",
        role="user",
        speaker=None,
        said_at="2026-03-02T09:00:00+00:00",
        text=TRIAL,
        start=0,
        resume_at=None,
        new=True,
        key=None,
        subject=None,
        value=None,
    )
    return CompileTask(
        job=0,
        attempt=0,
        kind=COMPILE,
        subject=0,
        compiler=compiler,
        timeout=timeout,
        owner={},
        items=[item],
        hints=[],
        summarize=False,
        cache_key="",
        cached=None,
    )


def ask(endpoint: Endpoint, request: Request, calls: list[TokenUsage]) -> Reply:
    """One call. What it cost is added to `calls`, even if it fails."""
    try:
        reply = _ask(endpoint, request)
    except CompilerError as error:
        if error.problem["remedy"] == "retry":  # The model ran, and may have been paid for.
            calls.append(endpoint.usage(None, None))
        raise
    calls.append(reply.usage)
    if reply.refused:
        raise CompilerError("The model declined to answer.", "stop")
    return reply


def _answer(task: CompileTask, endpoint: Endpoint, calls: list[TokenUsage]) -> Shape:
    shape, fault = prompts.SHAPES[task["kind"]], None
    if task["cached"] is not None:
        return shape.model_validate(task["cached"])
    for _ in range(CALLS):
        reply = ask(endpoint, prompts.request(task, fault), calls)
        try:
            return answers.read(reply, shape)
        except Malformed as error:
            fault = str(error)
    raise CompilerError(f"The model's reply {fault}, even when it was asked again.", "stop")


def _ask(endpoint: Endpoint, request: Request) -> Reply:
    from .providers import chat, command_lines  # Private mode never loads them.

    others = {"codex": command_lines.ask_codex, "claude": command_lines.ask_claude}
    return others.get(endpoint.provider, chat.ask)(endpoint, request)
