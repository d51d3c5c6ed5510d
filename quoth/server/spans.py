"""OpenTelemetry spans. Nothing here is loaded unless traces are on.

A request's spans are made once it is answered, from times that were taken anyway. The provider
is not the global one, so no library's spans, which can quote anything, are ever exported.
"""

from collections.abc import Mapping

from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExporter
from opentelemetry.trace import Span, SpanKind, StatusCode, set_span_in_context
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from memory.services.usage.trace_notes import NOTES, NotedRecall, Notes
from quoth import __version__

_PARENTS = TraceContextTextMapPropagator()


class Spans:
    """Make one in each process, after it has forked."""

    def __init__(self, exporter: SpanExporter) -> None:
        ours = Resource.create({"service.name": "quoth", "service.version": __version__})
        resource = ours.merge(OTELResourceDetector().detect())  # The operator's names win.
        self._provider = TracerProvider(resource=resource, shutdown_on_exit=False)
        self._provider.add_span_processor(BatchSpanProcessor(exporter))
        self._tracer = self._provider.get_tracer("quoth", __version__)

    def begin(self, headers: Mapping[bytes, bytes]) -> Notes:
        NOTES.set(notes := Notes(headers.get(b"traceparent", b"").decode("latin-1")))
        return notes

    def end(self, notes: Notes, method: str, route: str, status: int, request_id: str) -> None:
        attributes: dict[str, str | int] = {
            "http.request.method": method,
            "http.route": route,
            "http.response.status_code": status,
            "quoth.request_id": request_id,
        }
        if notes.tool:
            attributes |= {"mcp.method.name": "tools/call", "gen_ai.tool.name": notes.tool}
        name = f"tools/call {notes.tool}" if notes.tool else f"{method} {route}"
        parent = _PARENTS.extract({"traceparent": notes.traceparent})
        span = self._tracer.start_span(
            name, parent, SpanKind.SERVER, attributes, start_time=notes.began_ns
        )
        if status >= 500:
            span.set_status(StatusCode.ERROR)
        for recall in notes.recalls if span.is_recording() else ():
            self._add_recall(span, recall)
        span.end()

    def close(self) -> None:
        """Send what is still waiting."""
        self._provider.shutdown()

    def _add_recall(self, request: Span, recall: NotedRecall) -> None:
        stages = {
            stage: round(ms * 1e6) for stage, ms in recall.timings.items() if stage != "total"
        }
        at = recall.ended_ns - sum(stages.values())
        whole = self._tracer.start_span(
            "recall", set_span_in_context(request), attributes=recall.attributes, start_time=at
        )
        within = set_span_in_context(whole)
        for stage, took in stages.items():
            self._tracer.start_span(f"recall.{stage}", within, start_time=at).end(at + took)
            at += took
        whole.end(at)
