from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import include, path
from django.views import defaults
from django.views.decorators.http import require_safe

from memory.api.errors import error_body


@login_not_required
@require_safe
def healthz(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"status": "ok"})


def handler400(request: HttpRequest, exception: Exception) -> HttpResponse:
    message = "The request is malformed."
    if isinstance(exception, DisallowedHost):
        message = "Quoth does not answer to this host name. Add it to QUOTH_ALLOWED_HOSTS."
    return JsonResponse(error_body("invalid", message), status=400)


def handler500(request: HttpRequest) -> HttpResponse:
    if request.path.startswith("/api/"):
        message = "Quoth failed on this request. The server's log has the cause."
        return JsonResponse(error_body("server_error", message), status=500)
    return defaults.server_error(request)


urlpatterns = [
    path("api/", include("memory.api.urls")),
    path("healthz", healthz),
    path("", include("memory.api.readiness")),
    path("", include("memory.api.internal")),
    path("mem0/", include("memory.mem0.urls")),
    path("accounts/", include("allauth.urls")),
    path("", include("dashboard.urls")),
]
