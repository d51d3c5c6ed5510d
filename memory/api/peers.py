"""The routes that nodes call on each other. They take the nodes' token, and are not public."""

import os
from typing import Any
from uuid import UUID
from wsgiref.util import FileWrapper

from django.conf import settings
from django.http import StreamingHttpResponse
from django.urls import path
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request
from rest_framework.response import Response

from accounts import nodes, tokens

from ..services.nodes import lending, peers, receiving
from .base import ApiView

PIECE_BYTES = 1024**2


class PeerView(ApiView):
    authentication_classes = ()
    permission_classes = ()
    schema = None

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        if not nodes.is_token(tokens.from_header(request.headers.get("Authorization", ""))):
            raise AuthenticationFailed("This route takes QUOTH_NODE_TOKEN.")
        super().initial(request, *args, **kwargs)

    def get_authenticate_header(self, request: Request) -> str:
        return "Bearer"


class Identity(PeerView):
    def get(self, request: Request) -> Response:
        return Response({"id": settings.QUOTH_NODE_ID})


class OpenMove(PeerView):
    def post(self, request: Request, move: UUID) -> Response:
        receiving.open_move(move, peers.Opening.parse(self.body))
        return Response({})


class TakePiece(PeerView):
    def put(self, request: Request, move: UUID) -> Response:
        receiving.take(move, peers.Piece.parse(self.params), request.body)
        return Response({})


class CloseMove(PeerView):
    def post(self, request: Request, move: UUID) -> Response:
        receiving.close_move(move, peers.Closing.parse(self.body))
        return Response({})


class Count(PeerView):
    def get(self, request: Request, project: UUID) -> Response:
        return Response({"records": lending.count(project)})


class Copy(PeerView):
    def get(self, request: Request, project: UUID) -> StreamingHttpResponse:
        file, records = lending.copy(project)
        size = {"Content-Length": os.fstat(file.fileno()).st_size, "Quoth-Records": records}
        return StreamingHttpResponse(FileWrapper(file, PIECE_BYTES), headers=size)


urlpatterns = [
    path(f"{peers.ROOT}/identity", Identity.as_view()),
    path(f"{peers.ROOT}/moves/<uuid:move>/open", OpenMove.as_view()),
    path(f"{peers.ROOT}/moves/<uuid:move>/piece", TakePiece.as_view()),
    path(f"{peers.ROOT}/moves/<uuid:move>/close", CloseMove.as_view()),
    path(f"{peers.ROOT}/projects/<uuid:project>", Count.as_view()),
    path(f"{peers.ROOT}/projects/<uuid:project>/copy", Copy.as_view()),
]
