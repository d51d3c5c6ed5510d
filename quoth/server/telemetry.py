"""Whether the standard OTEL_ variables ask for traces, and where those go."""

import logging
from importlib.metadata import entry_points
from typing import TYPE_CHECKING

from quoth import environment as env

if TYPE_CHECKING:
    from .spans import Spans

logger = logging.getLogger("quoth")

_OTLP = {"http/protobuf": "otlp_proto_http", "grpc": "otlp_proto_grpc"}


def start() -> "Spans | None":
    """A platform may set these for all of its programs, so a bad one never stops the server."""
    if not (name := _exporter_name()):
        return None
    if not (found := entry_points(group="opentelemetry_traces_exporter", name=name)):
        logger.error(
            "Traces are off, as the exporter %s is not installed. Install it (gRPC's is "
            "opentelemetry-exporter-otlp-proto-grpc), or use OTLP with the protocol http/protobuf.",
            name,
        )
        return None
    from .spans import Spans

    try:
        spans = Spans(found[name].load()())
    except Exception:
        logger.exception("Traces are off, as an OTEL_ variable is not valid.")
        return None
    logger.info("Traces are on, with the exporter %s.", name)
    return spans


def _exporter_name() -> str | None:
    chosen = env.text("OTEL_TRACES_EXPORTER", "otlp" if _otlp("ENDPOINT") else "none").lower()
    if chosen == "none" or env.text("OTEL_SDK_DISABLED").lower() == "true":
        return None
    if chosen != "otlp":
        return chosen
    protocol = _otlp("PROTOCOL") or "http/protobuf"
    return _OTLP.get(protocol, f"otlp over {protocol}")


def _otlp(setting: str) -> str:
    return env.text(
        f"OTEL_EXPORTER_OTLP_TRACES_{setting}", env.text(f"OTEL_EXPORTER_OTLP_{setting}")
    )
