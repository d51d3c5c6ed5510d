"""The tools that only read. Stored text appears only inside a context block."""

from collections import Counter
from dataclasses import replace

from quoth.engine.recall.context.markers import label
from quoth.engine.records.workspaces import GLOBAL, unless_global
from quoth.types import limits
from quoth.types.errors import InvalidInput, QuothError
from quoth.types.recall import Brief, Recall
from quoth.types.unknowns import UNKNOWN

from ..services import ask as asks
from ..services import assessments, briefs, records
from ..services import recall as recalls
from ..services.projects import status as statuses
from . import arguments, quotes
from .replies import Answered, Cards, Opened, Recalled, StatusReport
from .visits import Visit

PART_LENGTH = 30_000  # Of a record that is opened. Clients cut off much longer replies.
SOURCES_NAMED = 10
ASSESSMENTS_SHOWN = 10
ORIGINS = {
    "explicit": "it was named",
    "remote": "from the git remote",
    "path": "from the folder's path",
    "home": "the home folder is not a workspace",
    "none": "none was given",
}
_SECTIONS = {
    "handovers": "handed to you",
    "topic": "on the topic",
    "todos": "open to-dos",
    "loose_ends": "loose ends",
    "recent": "recent work",
}


def recall(visit: Visit, given: arguments.Recall) -> tuple[str, Recalled]:
    question = visit.question(given, "messages") | {"messages": given.messages or None}
    found = recalls.recall(visit.caller, question)
    if found.status == "ok" and not found.context:
        receipt = "There are matches, but none fits. Ask with a larger token_budget."
    else:
        receipt = found.context or _nothing(found)
    return receipt + _gaps(found), _recalled(visit, given, found)


def ask(visit: Visit, given: arguments.Ask) -> tuple[str, Answered]:
    found = asks.ask(visit.caller, visit.question(given))
    if found.answer:
        receipt = quotes.of_answer(found.answer, found.citations)
    else:
        receipt = f"Unknown. {UNKNOWN[found.reason or 'no_evidence']}\n{found.recall.context}"
    cited = [quotes.marked_quote(one) for one in found.citations]
    recalled = _recalled(visit, given, found.recall)
    reply = Answered(found.status, found.answer, found.reason, cited, recalled)
    return receipt.strip() + _gaps(found.recall), reply


def evidence_of(fault: Exception) -> str:
    """When the project's model fails, the agent's own can read what was recalled."""
    found = fault.recall if isinstance(fault, QuothError) else None
    return f" This was recalled:\n{found.context}" if found and found.context else ""


def _recalled(visit: Visit, given: arguments.Scoped, found: Recall) -> Recalled:
    return Recalled(
        id=found.id,
        status=found.status,
        reason=found.reason,
        searched=found.searched,
        workspace=unless_global(visit.to_search(given)),
        context=found.context,
        token_count=found.token_count,
        citations=found.citations,
        coverage=quotes.marked_coverage(found.coverage),
        left_out=found.left_out,
    )


def resume(visit: Visit, given: arguments.Resume) -> tuple[str, Brief]:
    asked = visit.fields(given, workspace=visit.workspace(given))
    brief = briefs.resume(visit.caller, asked | {"for_agent": visit.agent})
    shown: dict[str, object] = dict(Counter(item.section for item in brief.items).items())
    others = brief.open_todos - sum(item.section == "handovers" for item in brief.items)
    if others != shown.get("todos", 0):
        shown["todos"] = f"{shown.get('todos', 0)} of {others}"
    if not shown:
        return "Nothing to resume: nothing is stored here that fits the token_budget.", brief
    counts = ", ".join(f"{_SECTIONS.get(name, name)}: {count}" for name, count in shown.items())
    return f"Where the work stands ({counts}).\n{brief.context}".strip(), brief


def search(visit: Visit, given: arguments.Search) -> tuple[str, Cards]:
    end = given.offset + given.limit
    field = "tags" if given.kind in arguments.TAGGED_KINDS else "kind"
    question = visit.question(given, "kind", "offset") | {
        "filters": {field: given.kind} if given.kind else {},
        "limit": min(end + 1, limits.RESULTS),  # One more tells whether there is another page.
        "context": False,
    }
    found = recalls.recall(visit.caller, question)
    hits = found.hits[given.offset : end]
    cards = [quotes.card(hit, found.asked or given.query) for hit in hits]
    following = end if len(found.hits) > end else None
    workspace = unless_global(visit.to_search(given))
    marked = [quotes.marked_card(one) for one in cards]
    coverage = quotes.marked_coverage(found.coverage)
    reply = Cards(marked, following, found.searched, workspace, coverage)
    if not cards:
        receipt = "There are no more matches." if found.hits else _nothing(found)
        return receipt + _gaps(found), reply
    more = f"\nFor more, search with offset {following}." if following else ""
    return quotes.of_cards(cards, hits, given.offset + 1) + more + _gaps(found), reply


def open_record(visit: Visit, given: arguments.Open) -> tuple[str, Opened]:
    visit.require_in_reach(given, given.record_id, "read")
    record = records.get(visit.as_user(given), given.record_id)
    length, end = len(record.text), given.offset + PART_LENGTH
    if given.offset >= length:
        raise InvalidInput(f"must be less than the record's length, {length}", field="offset")
    part = replace(record, text=record.text[given.offset : end])
    following = end if end < length else None
    more = (
        f"\nIt has {length} characters. For more, open it with offset {end}." if following else ""
    )
    receipt = f"Version {record.version}, {record.status}.\n{quotes.of_record(part)}{more}"
    page = assessments.search(visit.as_user(given), record.id, {"limit": ASSESSMENTS_SHOWN})
    said = quotes.of_assessments(page.results)
    return f"{receipt}\n{said}".strip(), Opened(quotes.marked_record(part), length, following, said)


def status(visit: Visit, given: arguments.InWorkspace) -> tuple[str, StatusReport]:
    caller, workspace = visit.as_user(given), unless_global(visit.workspace(given))
    held = statuses.status(caller)
    here = records.search(caller, {"workspace": workspace, "limit": 1}).count if workspace else None
    reply = StatusReport(
        project=held.project,
        user_id=held.user_id,
        permissions=held.permissions,
        mode=held.mode,
        capture=held.capture,
        workspace=workspace,
        workspace_origin="explicit" if given.workspace else visit.origin,
        records=held.records,
        workspace_records=here,
        embeddings=held.embeddings.status,
        jobs=held.jobs,
    )
    return _describe(reply), reply


def _describe(report: StatusReport) -> str:
    user = f", as the user {label(report.user_id)}" if report.user_id else ""
    here = f", with {report.workspace_records} in this workspace" if report.workspace else ""
    method = "meaning and keywords" if report.embeddings == "ready" else "keywords"
    return (
        f"Project {report.project}{user}. Permissions: {', '.join(report.permissions)}.\n"
        f"Workspace: {report.workspace or GLOBAL} ({ORIGINS[report.workspace_origin]}).\n"
        f"Records: {report.records}{here}. Recall is by {method}.\n"
        f"Mode: {report.mode}. Capture: {report.capture}. "
        f"Jobs: {report.jobs.pending} pending, {report.jobs.failed} failed."
    )


def _nothing(found: Recall) -> str:
    if found.asked == "":
        return "The chat's last turn asks for nothing."
    if found.reason == "no_records":
        return "Nothing is stored for this user, workspace, scope and filter."
    if found.reason == "degraded_sources":
        return (
            f"Not found, but Quoth could not look everywhere. Records searched: {found.searched}."
        )
    names = ", ".join(label(source.name) for source in found.coverage.sources[:SOURCES_NAMED])
    among = f" Sources searched, all up to date: {names}." if names else ""
    return f"Nothing relevant was found. Records searched: {found.searched}.{among}"


def _gaps(found: Recall) -> str:
    """Why the answer may be incomplete. A source's own account of its fault is stored text."""
    coverage, lines = found.coverage, []
    degraded = [f"{label(s.name)} ({s.health})" for s in coverage.sources if s.health != "ok"]
    if degraded:
        named = ", ".join(degraded[:SOURCES_NAMED])
        lines.append(f"\nDegraded sources, whose files may say more or otherwise: {named}.")
    if waiting := coverage.awaiting_embedding:
        lines.append(f"\nPassages that await embedding, and were matched by words only: {waiting}.")
    return "".join(lines)
