"""What every API view shares."""

from contextlib import ExitStack
from typing import Any, cast

from django.http import Http404, HttpRequest, HttpResponseBase
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.access import Authority, Caller
from quoth.types import limits
from quoth.types.common.validation import Input, printable
from quoth.types.errors import InvalidInput

from ..services import idempotency
from ..services.usage import request_log
from . import keyed_writes


class ApiView(APIView):
    # Nothing that a caller sends is ignored: a parameter or body with no use is refused.
    # A docstring here would be shown as the description of every route that has none.

    http_method_names = ["get", "head", "post", "put", "patch", "delete"]

    _entry: request_log.LogEntry | None = None

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        with ExitStack() as self._serving:
            response = super().dispatch(request, *args, **kwargs)
            if isinstance(response, Response):
                response.render()  # So that it is timed too.
            if self._entry:
                self._entry.status = response.status_code
                # A refusal's own headers are about the limit that refused it.
                if response.status_code != 429:
                    for name, value in self._entry.headers.items():
                        response[name] = value
        if isinstance(response, Response):
            self._let_go(response)
        return response

    def _let_go(self, response: Response) -> None:
        """DRF ties view, request and reply in cycles, which would keep both bodies in memory."""
        vars(response).pop("renderer_context", None)
        vars(self.request).pop("parser_context", None)
        vars(self).clear()

    def perform_authentication(self, request: Request) -> None:
        """Metering begins as soon as it is known whose request this is."""
        if by := cast(Authority | None, request.auth):
            agent = request.META.get("HTTP_USER_AGENT", "")
            meter = request_log.metered(by, request.method or "", self._route, agent)
            self._entry = self._serving.enter_context(meter)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        method = getattr(self, (request.method or "").lower(), None)
        if request.META.get("QUERY_STRING") and not getattr(method, "takes_query", True):
            Input.parse(self.params)
        if request.stream and not getattr(method, "takes_body", True):
            Input.parse(self.body)
        key = request.META.get("HTTP_IDEMPOTENCY_KEY")
        if key is not None and method and (write := self._keyed_write):
            asked = (request.method, request.path, self.body)
            self._serving.enter_context(idempotency.once(self.caller, write.permission, key, asked))

    def handle_exception(self, exc: Exception) -> Response:
        if not (isinstance(exc, idempotency.Repeated) and (write := self._keyed_write)):
            return super().handle_exception(exc)
        try:
            wait = self.body.get("wait") is True
            result = idempotency.first_result(self.caller, write.permission, exc, wait=wait)
        except Exception as fault:
            return super().handle_exception(fault)
        return keyed_writes.reply(write, result)

    @property
    def _route(self) -> str:
        match = self.request.resolver_match
        return request_log.readable(match.route if match else "")

    @property
    def _keyed_write(self) -> keyed_writes.Write | None:
        return keyed_writes.write_at(self.request.method or "", self._route)

    @property
    def caller(self) -> Caller:
        return cast(Caller, self.request.auth)

    @property
    def body(self) -> dict[str, Any]:
        data = self.request.data if self.request.stream else {}
        if not isinstance(data, dict):
            raise InvalidInput("The body must be a JSON object.")
        return _noting_user(data)

    @property
    def params(self) -> dict[str, str]:
        given = dict(self.request.query_params.lists())
        for name, values in given.items():
            if len(values) > 1:
                raise InvalidInput("is given twice", field=printable(name))
        return _noting_user({name: values[0] for name, values in given.items()})


def _noting_user(given: dict[str, Any]) -> dict[str, Any]:
    """So that a look-up or a refusal is counted for the user that it names. It is unchecked yet."""
    user_id = given.get("user_id")
    if isinstance(user_id, str) and len(user_id) <= limits.NAME_LENGTH and user_id.isprintable():
        request_log.note_user(user_id)
    return given


class NoSuchRoute(APIView):
    authentication_classes = ()
    permission_classes = ()
    schema = None

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        hint = "Leave out the trailing slash" if request.path.endswith("/") else "See /api/docs"
        raise Http404(f"There is no route {printable(request.path)}. {hint}.")
