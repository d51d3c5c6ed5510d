"""How to connect to a project, and when each way was last used."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.http import HttpRequest, HttpResponse
from django.urls import path
from django.utils import timezone
from django.utils.timesince import timesince

from accounts.access import Caller
from dashboard import integrations
from dashboard.pages import project_view, show
from memory.services.usage import request_log
from memory.services.webhooks import endpoints

LATELY = timedelta(days=1)
OWN_CLIENTS = (
    "python typescript cli langgraph openai-agents pydantic-ai langchain hermes vercel-ai"
).split()


@dataclass(frozen=True, slots=True)
class State:
    label: str
    tone: str = ""


@project_view("read")
def index(request: HttpRequest, caller: Caller) -> HttpResponse:
    states = _from_traffic(request_log.clients(caller))
    if caller.can("admin"):
        states["webhooks"] = [_of_webhooks(caller)]
    groups = [
        (heading, [(way, states.get(way.id, [])) for way in ways])
        for heading, ways in integrations.for_server(request).items()
    ]
    return show(request, caller, "integrations/page", groups=groups)


def _from_traffic(seen: request_log.SeenClients) -> dict[str, list[State]]:
    others = [one for one in seen.results if not (one.client or "").startswith("quoth-")]
    hooks = {
        name: seen.last_seen(client=f"quoth-hook/{agent}")
        for agent, name in integrations.HOOKED.items()
    }
    return {
        "rest": [_seen(request_log.SeenClients(others).last_seen(interface="rest"))],
        **{id: [_seen(seen.last_seen(client=f"quoth-{id}"))] for id in OWN_CLIENTS},
        **{id: [_seen(seen.last_seen(interface=id))] for id in ("mcp", "mem0")},
        "hooks": [_seen(at, f"{name} seen") for name, at in hooks.items() if at] or [_seen(None)],
    }


def _of_webhooks(caller: Caller) -> State:
    hooks = endpoints.of_project(caller).results
    if failing := sum(hook.failures > 0 for hook in hooks):
        return State(f"{failing} failing", "bad")
    logs = (endpoints.log(caller, str(hook.id), {"limit": 1}).results for hook in hooks)
    delivered = [one.at for log in logs for one in log if one.error is None]
    if not delivered:
        return State("Nothing delivered lately" if hooks else "None added")
    return _seen(max(delivered), "Last delivered")


def _seen(at: datetime | None, what: str = "Last seen") -> State:
    if at is None:
        return State("Not seen yet")
    age = timezone.now() - at
    when = "just now" if age < timedelta(minutes=1) else f"{timesince(at, depth=1)} ago"
    return State(f"{what} {when}", "good" if age < LATELY else "")


urlpatterns = [path("integrations/", index, name="integrations")]
