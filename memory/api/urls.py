from csp.constants import SELF, UNSAFE_INLINE
from csp.decorators import csp_update
from django.urls import include, path, re_path
from drf_spectacular.views import SpectacularJSONAPIView, SpectacularSwaggerSplitView

from .base import NoSuchRoute
from .organizations import routes
from .routes import (
    assessments,
    audit,
    automations,
    briefs,
    capture,
    compiler,
    decisions,
    erasure,
    evaluations,
    exports,
    facts,
    imports,
    keys,
    recall,
    records,
    retention,
    runs,
    settings,
    sources,
    status,
    tuning,
    usage,
    webhooks,
)

# The schema and its page are public: they describe Quoth, and hold nothing of any project.
_schema = SpectacularJSONAPIView.as_view(authentication_classes=())
_page = SpectacularSwaggerSplitView.as_view(authentication_classes=(), url="/api/v1/schema")
_with_inline_styles = csp_update({"style-src": [SELF, UNSAFE_INLINE]})

_parts = (
    recall,
    briefs,
    records,
    capture,
    erasure,
    retention,
    facts,
    assessments,
    compiler,
    automations,
    imports,
    sources,
    decisions,
    status,
    runs,
    evaluations,
    tuning,
    settings,
    exports,
    audit,
    usage,
    webhooks,
    keys,
    routes,
)
_routes = [route for part in _parts for route in part.urlpatterns]

urlpatterns = [
    path("v1/", include(_routes)),
    path("v1/schema", _schema, name="api-schema"),
    path("docs", _with_inline_styles(_page), name="api-docs"),
    re_path("", NoSuchRoute.as_view()),
]
