"""Call a chat completions API: OpenAI's, OpenRouter's, or any server that is like them.

A provider's error text may repeat the prompt or the key, so only its status and a known code are
kept. OpenAI's own client is not used, since it adds what it finds in OPENAI_* variables to calls
that go to other hosts.
"""

import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from ..answers import LONGEST_REPLY, Reply, Request, decoded, dig
from ..tasks import CompilerError, Remedy
from .endpoints import URLS, Endpoint

CONNECT_SECONDS = 10
_NO_CREDIT = "The account has run out of credit"
_TOO_LONG = "The model's context is too short. Lower the compiler's WINDOW_TOKENS or OUTPUT_TOKENS"
_NO_MODEL = "The provider knows no such model. Check the compiler's MODEL"
_NO_OPTION = "The model refuses an option. Check the compiler's PROVIDER and FORMAT"
_UNREADABLE = "The server could not parse its model's output. Try another FORMAT or MODEL"
_BY_CODE = {
    "insufficient_quota": _NO_CREDIT,
    "credit_balance_exhausted": _NO_CREDIT,
    "organization_spend_limit_exceeded": _NO_CREDIT,
    "project_spend_limit_exceeded": _NO_CREDIT,
    "context_length_exceeded": _TOO_LONG,
    "exceed_context_size_error": _TOO_LONG,
    "model_not_found": _NO_MODEL,
    "unsupported_parameter": _NO_OPTION,
    "unsupported_value": _NO_OPTION,
}
# Where vLLM, OpenRouter and llama.cpp give no code of their own.
_BY_WORDS = {
    re.compile("maximum context length|^context size has been exceeded"): _TOO_LONG,
    re.compile(r"^\S* is not a valid model|^model \S+ not found|^invalid model"): _NO_MODEL,
    re.compile(r"^failed to parse|^the model produced output|^\[json\.exception"): _UNREADABLE,
}
# What these call for, whatever status they come with.
_REMEDIES: dict[str, Remedy] = {
    _NO_CREDIT: "wait",
    _NO_MODEL: "wait",
    _NO_OPTION: "wait",
    _TOO_LONG: "stop",
    _UNREADABLE: "retry",
}
# Faults that are not the text's, so its job waits. Any other status in the 400s fails the job.
_BY_STATUS = {
    401: "The provider refused the key",
    402: _NO_CREDIT,
    403: "The key may not use this model",
    404: "The provider knows no such model or path, or no route meets the restrictions",
    408: "The provider timed out",
    409: "The provider is busy",
    429: "The provider's rate limit was reached",
}


def ask(endpoint: Endpoint, request: Request) -> Reply:
    for limit in _limit_names(endpoint):
        response, body = _post(endpoint, request, limit)
        if response.status_code != 404:
            break
    choice = dig(body, "choices", 0)
    # OpenRouter answers 200 once a model has started, and puts a later fault in the body.
    error = dig(body, "error") or dig(choice, "error")
    if not response.is_success:
        raise _explain(response.status_code, error or body, response.headers)
    if error or dig(choice, "finish_reason") == "error":
        code = dig(error, "code")
        raise _explain(code if isinstance(code, int) else 502, error, response.headers)
    if not isinstance(dig(choice, "message"), dict):
        raise CompilerError("The reply is not a chat completion. Check the URL.", "wait")
    text, usage = dig(choice, "message", "content"), dig(body, "usage")
    if isinstance(text, list):
        text = "".join(str(dig(part, "text") or "") for part in text)
    cost = dig(usage, "cost") if endpoint.provider == "openrouter" else None
    ending = dig(choice, "finish_reason")
    return Reply(
        text if isinstance(text, str) else "",
        endpoint.usage(dig(usage, "prompt_tokens"), dig(usage, "completion_tokens"), cost),
        cut_off=ending == "length",
        refused=ending == "content_filter" or bool(dig(choice, "message", "refusal")),
    )


def _limit_names(endpoint: Endpoint) -> list[str]:
    """What the limit on output is called, and what to call it if that finds no route.

    OpenRouter passes over a route that does not list the very name. OpenAI's models retain
    nothing only on Azure, whose routes list the newer one.
    """
    older, newer = "max_tokens", "max_completion_tokens"
    if endpoint.provider != "openrouter":
        return [newer if endpoint.provider == "openai" else older]
    is_on_azure = endpoint.zero_retention and re.match("openai/(?!gpt-oss)", endpoint.model_name)
    return [newer, older] if is_on_azure else [older, newer]


def _body(endpoint: Endpoint, request: Request, limit: str) -> dict[str, Any]:
    body: dict[str, Any] = {
        "model": endpoint.model,
        limit: endpoint.output_tokens,
        "messages": [
            {"role": "system", "content": request.instructions},
            {"role": "user", "content": request.material},
        ],
    }
    if endpoint.format == "schema":
        schema = {"name": "answer", "strict": True, "schema": request.schema}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    elif endpoint.format == "json":
        body["response_format"] = {"type": "json_object"}
    # Hosted reasoning models refuse a temperature.
    if endpoint.provider == "openai":
        return body | {"store": False}
    if endpoint.provider == "openrouter":
        return body | {"provider": _routing(endpoint)}
    return body | {"temperature": 0}


def _routing(endpoint: Endpoint) -> dict[str, Any]:
    routing: dict[str, Any] = {"require_parameters": True, "data_collection": "deny"}
    if endpoint.zero_retention:
        routing["zdr"] = True
    if pinned := endpoint.only.replace(",", " ").split():
        routing |= {"only": pinned, "order": pinned, "allow_fallbacks": False}
    return routing


def _post(endpoint: Endpoint, request: Request, limit: str) -> tuple[httpx.Response, Any]:
    base = httpx.URL(str(endpoint.url or URLS[endpoint.provider]))
    key = endpoint.key and endpoint.key.get_secret_value()
    deadline, received = time.monotonic() + request.timeout, bytearray()
    try:
        with httpx.stream(
            "POST",
            base.copy_with(path=f"{base.path.rstrip('/')}/chat/completions"),
            json=_body(endpoint, request, limit),
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=httpx.Timeout(request.timeout, connect=min(request.timeout, CONNECT_SECONDS)),
            # What is meant for this machine must not leave it through a proxy.
            trust_env=base.host not in ("localhost", "127.0.0.1", "::1"),
            verify=base.scheme == "https",  # Loading certificates is slow.
        ) as response:
            for chunk in response.iter_bytes():
                received += chunk
                if len(received) > LONGEST_REPLY:
                    raise CompilerError("The reply was too large.", "stop")
                if time.monotonic() > deadline:  # Some providers send spaces while they work.
                    raise httpx.ReadTimeout("")
    except httpx.ReadTimeout:
        raise CompilerError(f"No answer came in {request.timeout:g} seconds.", "retry") from None
    except httpx.HTTPError as error:
        message = f"The endpoint cannot be reached ({type(error).__name__})."
        raise CompilerError(message, "wait") from None
    return response, decoded(bytes(received))


def _explain(status: int, error: Any, headers: httpx.Headers) -> CompilerError:
    known = _BY_CODE.get(str(dig(error, "code"))) or _BY_CODE.get(str(dig(error, "type")))
    said = str(dig(error, "message")).lower()
    known = known or next((cause for words, cause in _BY_WORDS.items() if words.search(said)), None)
    if known and (known != _UNREADABLE or status == 500):
        return CompilerError(f"{known} (HTTP {status}).", _REMEDIES[known], _retry_after(headers))
    # A block is about this text alone, so it must not pause the jobs behind it.
    if status == 403 and (dig(error, "metadata", "reasons") or "blocked" in said):
        return CompilerError("The provider's moderation refused the text (HTTP 403).", "stop")
    if 400 <= status < 500 and status not in _BY_STATUS:
        cause = "The provider refused the request. Check the compiler's MODEL and FORMAT"
        return CompilerError(f"{cause} (HTTP {status}).", "stop")
    other = "The provider is down" if status >= 500 else "The URL redirects, which is not followed"
    cause = _BY_STATUS.get(status, other)
    return CompilerError(f"{cause} (HTTP {status}).", "wait", _retry_after(headers))


def _retry_after(headers: httpx.Headers) -> float | None:
    with suppress(ValueError):
        return float(headers.get("retry-after-ms", "")) / 1000
    with suppress(ValueError):
        return float(headers.get("retry-after", ""))
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time()
    return None
