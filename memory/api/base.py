"""What every API view shares."""

from typing import Any, cast

from django.http import Http404
from rest_framework.request import Request
from rest_framework.views import APIView

from accounts.access import Caller

from ..engine import InvalidInput
from ..engine.validation import Input, printable


class ApiView(APIView):
    """Nothing that a caller sends is ignored: a parameter or body with no use is refused."""

    http_method_names = ["get", "head", "post", "put", "patch", "delete"]

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        method = getattr(self, (request.method or "").lower(), None)
        if request.META.get("QUERY_STRING") and not getattr(method, "takes_query", True):
            Input.parse(self.params)
        if request.stream and not getattr(method, "takes_body", True):
            Input.parse(self.body)

    @property
    def caller(self) -> Caller:
        return cast(Caller, self.request.auth)

    @property
    def body(self) -> dict[str, Any]:
        data = self.request.data if self.request.stream else {}
        if not isinstance(data, dict):
            raise InvalidInput("The body must be a JSON object.")
        return data

    @property
    def params(self) -> dict[str, str]:
        given = dict(self.request.query_params.lists())
        for name, values in given.items():
            if len(values) > 1:
                raise InvalidInput("is given twice", field=printable(name))
        return {name: values[0] for name, values in given.items()}


class NoSuchRoute(APIView):
    authentication_classes = ()
    permission_classes = ()
    schema = None

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        hint = "Leave out the trailing slash" if request.path.endswith("/") else "See /api/docs"
        raise Http404(f"There is no route {printable(request.path)}. {hint}.")
