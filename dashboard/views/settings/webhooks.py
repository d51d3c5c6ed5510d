"""The Settings tab for webhooks, and each webhook's page with its deliveries."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.urls import path

from accounts.access import Caller
from dashboard.forms.base import ReasonForm
from dashboard.forms.settings.webhooks import WebhookForm
from dashboard.listing import paged
from dashboard.pages import ACTION, FORM, go_to, project_view, show, url_of
from dashboard.refusals import sentence
from memory.services.webhooks import endpoints
from quoth.types.errors import Conflict

IDS = "webhook_%s"


@project_view("admin")
def index(request: HttpRequest, caller: Caller) -> HttpResponse:
    return show(request, caller, "webhooks/page", webhooks=endpoints.of_project(caller).results)


@project_view("admin", FORM)
def create(request: HttpRequest, caller: Caller) -> HttpResponse:
    form = WebhookForm(request.POST or None, auto_id=IDS)
    if form.is_valid():
        with form.catching():
            made = endpoints.create(caller, form.given())
            return _reveal(
                request, caller, made, behind=url_of(caller.project, "settings_webhooks")
            )
    return show(request, caller, "webhooks/form", form=form)


@project_view("admin")
def detail(request: HttpRequest, caller: Caller, webhook_id: str) -> HttpResponse:
    page, pager = paged(request, lambda paging: endpoints.log(caller, webhook_id, paging))
    webhook = endpoints.get(caller, webhook_id)
    return show(
        request, caller, "webhooks/webhook", webhook=webhook, deliveries=page.results, pager=pager
    )


@project_view("admin", FORM)
def edit(request: HttpRequest, caller: Caller, webhook_id: str) -> HttpResponse:
    webhook = endpoints.get(caller, webhook_id)
    initial = {name: getattr(webhook, name) for name in WebhookForm.base_fields}
    form = WebhookForm(request.POST or None, initial=initial, auto_id=IDS)
    if form.is_valid():
        with form.catching():
            changes = {name: typed or None for name, typed in form.changes().items()}
            if "events" in changes:
                changes["events"] = form.merged("events")
            endpoints.change(caller, webhook_id, changes)
            return _back(request, caller, webhook_id, "Webhook saved.")
    return show(request, caller, "webhooks/form", form=form, webhook=webhook)


@project_view("admin", ACTION)
def test(request: HttpRequest, caller: Caller, webhook_id: str) -> HttpResponse:
    if (sent := endpoints.test(caller, webhook_id)).error:
        return _back(request, caller, webhook_id, f"The test failed. {sent.error}", messages.ERROR)
    return _back(request, caller, webhook_id, f"Test delivered. It answered {sent.status}.")


@project_view("admin", FORM)
def delivery(request: HttpRequest, caller: Caller, webhook_id: str, id: str) -> HttpResponse:
    """Shows it, and when posted to sends it again."""
    if request.method != "POST":
        found = endpoints.delivery(caller, webhook_id, id)
        webhook = endpoints.get(caller, webhook_id)
        return show(request, caller, "webhooks/delivery", delivery=found, webhook=webhook)
    try:
        sent = endpoints.resend(caller, webhook_id, id)
    except Conflict as error:
        return _back(request, caller, webhook_id, sentence(error), messages.ERROR)
    if sent.error:
        return _back(request, caller, webhook_id, f"Not delivered. {sent.error}", messages.ERROR)
    return _back(request, caller, webhook_id, f"Delivered. It answered {sent.status}.")


@project_view("admin", ACTION)
def pause(request: HttpRequest, caller: Caller, webhook_id: str) -> HttpResponse:
    endpoints.change(caller, webhook_id, {"enabled": False})
    return _back(request, caller, webhook_id, "Paused. Events wait until you resume it.")


@project_view("admin", ACTION)
def retry(request: HttpRequest, caller: Caller, webhook_id: str) -> HttpResponse:
    try:
        endpoints.retry(caller, webhook_id, {"skip": "skip" in request.POST})
    except Conflict as error:
        return _back(request, caller, webhook_id, sentence(error), messages.ERROR)
    return _back(request, caller, webhook_id, "Sending what is waiting.")


@project_view("admin", FORM)
def rotate(request: HttpRequest, caller: Caller, webhook_id: str) -> HttpResponse:
    if request.method == "POST":
        return _reveal(request, caller, endpoints.rotate_secret(caller, webhook_id))
    return show(request, caller, "webhooks/rotate", webhook=endpoints.get(caller, webhook_id))


@project_view("admin", FORM)
def delete(request: HttpRequest, caller: Caller, webhook_id: str) -> HttpResponse:
    webhook, form = endpoints.get(caller, webhook_id), ReasonForm(request.POST or None, auto_id=IDS)
    if form.is_valid():
        with form.catching():
            endpoints.delete(caller, webhook_id, form.given())
            messages.success(request, "Webhook deleted.")
            return go_to(request, url_of(caller.project, "settings_webhooks"))
    return show(request, caller, "webhooks/delete", form=form, webhook=webhook)


def _reveal(
    request: HttpRequest, caller: Caller, webhook: endpoints.Webhook, behind: str | None = None
) -> HttpResponse:
    """The secret is shown in this one reply, so there is no redirect."""
    return show(request, caller, "webhooks/secret", webhook=webhook, url=behind)


def _back(
    request: HttpRequest, caller: Caller, webhook_id: str, said: str, level: int = messages.SUCCESS
) -> HttpResponse:
    messages.add_message(request, level, said)
    return go_to(request, url_of(caller.project, "webhook", webhook_id))


_ONE = "settings/webhooks/<slug:webhook_id>"

urlpatterns = [
    path("settings/webhooks/", index, name="settings_webhooks"),
    path("settings/webhooks/new/", create, name="new_webhook"),
    path(f"{_ONE}/", detail, name="webhook"),
    path(f"{_ONE}/edit/", edit, name="edit_webhook"),
    path(f"{_ONE}/test/", test, name="test_webhook"),
    path(f"{_ONE}/deliveries/<slug:id>/", delivery, name="delivery"),
    path(f"{_ONE}/pause/", pause, name="pause_webhook"),
    path(f"{_ONE}/retry/", retry, name="retry_webhook"),
    path(f"{_ONE}/rotate/", rotate, name="rotate_webhook"),
    path(f"{_ONE}/delete/", delete, name="delete_webhook"),
]
