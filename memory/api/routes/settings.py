"""The settings of a project, and those of its end users."""

from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response

from memory.services import settings
from quoth.types.settings import OneUser, Settings, SettingsChange, UserChange, UserSettings

from ..base import ApiView
from ..schema import describe


class ProjectSettings(ApiView):
    @describe("Get the settings", reply=Settings)
    def get(self, request: Request) -> Response:
        return Response(settings.get(self.caller))

    @describe(
        "Change settings", body=SettingsChange, reply=Settings, example={"redact_personal": True}
    )
    def patch(self, request: Request) -> Response:
        return Response(settings.change(self.caller, self.body))


class EndUserSettings(ApiView):
    @describe("Get an end user's settings", query=OneUser, reply=UserSettings)
    def get(self, request: Request) -> Response:
        return Response(settings.of_user(self.caller, self.params))

    @describe(
        "Change an end user's settings",
        body=UserChange,
        reply=UserSettings,
        example={"user_id": "ana", "timezone": "America/Los_Angeles"},
    )
    def patch(self, request: Request) -> Response:
        return Response(settings.change_user(self.caller, self.body))


urlpatterns = [
    path("settings", ProjectSettings.as_view()),
    path("users/settings", EndUserSettings.as_view()),
]
