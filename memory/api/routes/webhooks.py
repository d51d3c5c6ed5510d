"""Routes for webhooks."""

from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response

from memory.services.webhooks import endpoints
from memory.services.webhooks.endpoints import Webhook
from quoth.types.common.paging import KeyPaging
from quoth.types.selections import Explained

from ..base import ApiView
from ..schema import describe


class Webhooks(ApiView):
    @describe("List webhooks", reply=endpoints.Webhooks)
    def get(self, request: Request) -> Response:
        return Response(endpoints.of_project(self.caller))

    @describe(
        "Add a webhook",
        body=endpoints.NewWebhook,
        reply=Webhook,
        statuses=(201,),
        example={"url": "https://example.com/hooks/quoth", "events": ["record.erased"]},
    )
    def post(self, request: Request) -> Response:
        """The reply has its signing secret, which cannot be had again."""
        return Response(endpoints.create(self.caller, self.body), 201)


class OneWebhook(ApiView):
    @describe("Get a webhook", reply=Webhook)
    def get(self, request: Request, webhook_id: str) -> Response:
        return Response(endpoints.get(self.caller, webhook_id))

    @describe(
        "Change a webhook", body=endpoints.WebhookChange, reply=Webhook, example={"enabled": False}
    )
    def patch(self, request: Request, webhook_id: str) -> Response:
        return Response(endpoints.change(self.caller, webhook_id, self.body))

    @describe("Delete a webhook", body=Explained, reply=Webhook)
    def delete(self, request: Request, webhook_id: str) -> Response:
        """Its delivery log goes with it. The body is optional."""
        return Response(endpoints.delete(self.caller, webhook_id, self.body))


class WebhookTest(ApiView):
    @describe("Test a webhook", reply=endpoints.Delivery)
    def post(self, request: Request, webhook_id: str) -> Response:
        """Sends one `webhook.test` event, and replies with how it went."""
        return Response(endpoints.test(self.caller, webhook_id))


class WebhookRetry(ApiView):
    @describe("Retry a webhook now", body=endpoints.WebhookRetry, reply=Webhook)
    def post(self, request: Request, webhook_id: str) -> Response:
        return Response(endpoints.retry(self.caller, webhook_id, self.body))


class WebhookRotation(ApiView):
    @describe("Rotate a webhook's secret", reply=Webhook)
    def post(self, request: Request, webhook_id: str) -> Response:
        """For a day, events are signed with the old secret as well."""
        return Response(endpoints.rotate_secret(self.caller, webhook_id))


class Deliveries(ApiView):
    @describe("List a webhook's deliveries", query=KeyPaging, reply=endpoints.DeliveryPage)
    def get(self, request: Request, webhook_id: str) -> Response:
        return Response(endpoints.log(self.caller, webhook_id, self.params))


class OneDelivery(ApiView):
    @describe("Get a delivery", reply=endpoints.DeliveryDetail)
    def get(self, request: Request, webhook_id: str, delivery_id: str) -> Response:
        return Response(endpoints.delivery(self.caller, webhook_id, delivery_id))


class Redelivery(ApiView):
    @describe("Send a delivery again", reply=endpoints.Delivery)
    def post(self, request: Request, webhook_id: str, delivery_id: str) -> Response:
        """Sends the same event with the same id, and replies with how it went."""
        return Response(endpoints.resend(self.caller, webhook_id, delivery_id))


urlpatterns = [
    path("webhooks", Webhooks.as_view()),
    path("webhooks/<str:webhook_id>", OneWebhook.as_view()),
    path("webhooks/<str:webhook_id>/test", WebhookTest.as_view()),
    path("webhooks/<str:webhook_id>/retry", WebhookRetry.as_view()),
    path("webhooks/<str:webhook_id>/rotate", WebhookRotation.as_view()),
    path("webhooks/<str:webhook_id>/deliveries", Deliveries.as_view()),
    path("webhooks/<str:webhook_id>/deliveries/<str:delivery_id>", OneDelivery.as_view()),
    path("webhooks/<str:webhook_id>/deliveries/<str:delivery_id>/resend", Redelivery.as_view()),
]
