import sys

from django.core.exceptions import DisallowedHost
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import include, path
from django.views import defaults

from memory.api.errors import STATUSES, error_body, outage_of


def handler400(request: HttpRequest, exception: Exception) -> HttpResponse:
    message = "The request is malformed."
    if isinstance(exception, DisallowedHost):
        message = "Quoth does not answer to this host name. Add it to QUOTH_ALLOWED_HOSTS."
    return JsonResponse(error_body("invalid", message), status=400)


def handler500(request: HttpRequest) -> HttpResponse:
    if isinstance(fault := sys.exception(), OperationalError):  # A page needs the database too.
        error = outage_of(fault)
        wait = {"Retry-After": "1"} if error.code == "busy" else None
        return HttpResponse(error.message, "text/plain", status=STATUSES[error.code], headers=wait)
    if request.path.startswith("/api/"):
        message = "Quoth failed on this request. The server's log has the cause."
        return JsonResponse(error_body("server_error", message), status=500)
    return defaults.server_error(request)


urlpatterns = [
    path("api/", include("memory.api.urls")),
    path("", include("memory.api.readiness")),
    path("", include("memory.api.internal")),
    path("", include("memory.api.peers")),
    path("", include("memory.oauth.urls")),
    path("mem0/", include("memory.mem0.urls")),
    path("accounts/", include("allauth.urls")),
    path("", include("dashboard.urls")),
]
