"""The routes through which Celery workers claim jobs and commit their results.

They take a worker token and nothing else, and are no part of the public API.
"""

from typing import Any

from django.conf import settings
from django.urls import path
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request
from rest_framework.response import Response

from accounts import tokens
from quoth.types.errors import Conflict

from ..services.jobs import claims, protocol
from .base import ApiView


class WorkerView(ApiView):
    authentication_classes = ()
    permission_classes = ()
    schema = None

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        if not settings.QUOTH_REDIS_URL:
            raise AuthenticationFailed("This server takes no workers: set QUOTH_REDIS_URL on it.")
        token = tokens.from_header(request.headers.get("Authorization", ""))
        if not token or not claims.is_worker_token(token):
            raise AuthenticationFailed("This route takes the server's QUOTH_WORKER_TOKEN.")
        if request.headers.get(protocol.VERSION_HEADER) != settings.QUOTH_VERSION:
            raise Conflict(f"A worker must run Quoth {settings.QUOTH_VERSION}, as its server does.")
        super().initial(request, *args, **kwargs)

    def get_authenticate_header(self, request: Request) -> str:
        return "Bearer"


class Hello(WorkerView):
    def post(self, request: Request) -> Response:
        return Response(claims.welcome())


class Claim(WorkerView):
    def post(self, request: Request) -> Response:
        return Response(claims.claim(protocol.Claim.parse(self.body)))


class Renew(WorkerView):
    def post(self, request: Request) -> Response:
        return Response({"held": claims.renew(protocol.Renewal.parse(self.body).ticket)})


class Commit(WorkerView):
    def post(self, request: Request) -> Response:
        return Response(protocol.Committed(stored=claims.commit(protocol.Commit.parse(self.body))))


class Fail(WorkerView):
    def post(self, request: Request) -> Response:
        claims.fail(protocol.JobFailure.parse(self.body))
        return Response({})


urlpatterns = [
    path(f"{protocol.ROOT}/{view.__name__.lower()}", view.as_view())
    for view in (Hello, Claim, Renew, Commit, Fail)
]
