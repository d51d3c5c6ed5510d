"""The settings route."""

from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response

from ..engine.settings import Settings, SettingsChange
from ..services import settings
from .base import ApiView
from .schema import describe


class ProjectSettings(ApiView):
    @describe("Get the settings", reply=Settings)
    def get(self, request: Request) -> Response:
        return Response(settings.get(self.caller))

    @describe(
        "Change settings", body=SettingsChange, reply=Settings, example={"redact_personal": True}
    )
    def patch(self, request: Request) -> Response:
        return Response(settings.change(self.caller, self.body))


urlpatterns = [path("settings", ProjectSettings.as_view())]
