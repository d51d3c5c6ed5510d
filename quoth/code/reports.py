"""Results as text, Markdown and JSON. Stored text and code cannot break out of their place."""

import re
from dataclasses import asdict
from typing import Any

from quoth.types.common.plurals import counted

from .guard import ADVISE, BLOCK, Report, Violation
from .survey import Explanation, Placed, Standings
from .team import SHORT_ID, Decision, sendable

SHOWN_FINDINGS, SHOWN_CALLERS, LONGEST_CODE = 50, 30, 160

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_MARKUP = re.compile(r"[\\`*_{}\[\]<>|~&#!@$:]")
_LEVELS = {BLOCK: "Blocks", ADVISE: "Advice", "overridden": "Overridden"}


def one_line(text: str, most: int = 1000) -> str:
    plain = _CONTROL.sub("\ufffd", " ".join(sendable(text).split()))
    return plain if len(plain) <= most else f"{plain[: most - 1]}…"


def jsonable(value: Any) -> Any:
    """A result, as what JSON can hold."""
    if isinstance(value, Placed):
        here = {"freshness": value.standing.freshness, "path": value.standing.path}
        shared = {"default_branch_freshness": value.decision.freshness}
        return jsonable(asdict(value.decision) | shared | here)
    if isinstance(value, Violation):
        said = {"decision_id": value.decision.id, "decision": value.decision.text}
        stands = {"anchor": value.standing.place, "freshness": value.standing.freshness}
        own = ("level", "kind", "path", "line", "message", "code")
        return jsonable(said | stands | {name: getattr(value, name) for name in own})
    if names := getattr(value, "__dataclass_fields__", None):
        return {name: jsonable(getattr(value, name)) for name in names}
    if isinstance(value, dict):
        return {name: jsonable(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return [jsonable(inner) for inner in value]
    return sendable(value) if isinstance(value, str) else value


def decided(made: dict[str, Any]) -> str:
    decision = Decision.of(made["decision"])
    lines = [changed("Already decided" if made["duplicate"] else "Decided", decision)]
    lines += [f"  It {one_line(str(rule))}." for rule in decision.rules]
    if made["decision"]["status"] == "proposed":
        lines.append("  It waits for review, and is not in force until it is approved.")
    if replaced := made["decision"]["supersedes"]:
        lines.append(f"  It supersedes {replaced[:SHORT_ID]}.")
    if made["redacted"]:
        lines.append(f"  Redacted: {', '.join(made['redacted'])}.")
    if not decision.shared:
        lines.append("  This key is bound to a user, so the decision binds that user alone.")
    return "\n".join(lines)


def changed(verb: str, decision: Decision) -> str:
    return f"{verb} {decision.short_id} on {one_line(str(decision.anchor))}."


def overridden(run: dict[str, Any]) -> str:
    return f"Overridden by {one_line(run['override']['by'])}. This change, and no other, may pass."


def check(report: Report) -> str:
    lines = []
    for finding in report.findings[:SHOWN_FINDINGS]:
        decision, standing = finding.decision, finding.standing
        lines.append(f"{_LEVELS[finding.level]}: {_where(finding)} {one_line(finding.message)}")
        lines += [f"  | {one_line(finding.code, LONGEST_CODE)}"] if finding.code else []
        lines.append(f"  {decision.short_id} [{standing.freshness}] {one_line(standing.place)}")
        lines.append(f"  {one_line(decision.text)}")
        lines += [f"  Why: {one_line(decision.rationale)}"] if decision.rationale else []
        lines.append("")
    lines += [*_remarks(report), _verdict(report)]
    if command := _way_through(report):
        lines += ["Change the code, supersede the decision, or let this change through:", command]
    return "\n".join(lines)


def check_as_markdown(report: Report) -> str:
    def safe(text: str) -> str:
        return _MARKUP.sub(r"\\\g<0>", one_line(text))

    lines = [f"### Quoth: {_verdict(report)}", ""]
    if report.findings:
        lines += ["| | Where | What | Decision | Freshness |", "|---|---|---|---|---|"]
        for one in report.findings[:SHOWN_FINDINGS]:
            decision = f"`{one.decision.short_id}` {safe(one.decision.text)}"
            cells = (_LEVELS[one.level], safe(_where(one)), safe(one.message), decision)
            lines.append(f"| {' | '.join(cells)} | {one.standing.freshness} |")
        lines.append("")
    lines += [f"- {safe(remark)}" for remark in _remarks(report)]
    if command := _way_through(report):
        lines.append(f"- To let this change through: `{command.strip()}`")
    return "\n".join(lines).rstrip()


def why(about: Explanation) -> str:
    lines = _section(f"Decisions on {one_line(about.subject)}", about.decisions)
    lines = lines or [f"No decision is anchored to {one_line(about.subject)}.", ""]
    lines += _section("Rules that apply here, from decisions on other code", about.rules_from)
    lines.append("Callers" if about.callers else "No callers were found.")
    has_namesakes = len({symbol.path for symbol in about.symbols}) > 1
    for one in about.callers[:SHOWN_CALLERS]:
        verb = "calls" if one.certain else "may call"
        callee = f"{one.defined_in}::{one.calls}" if has_namesakes else one.calls
        lines.append("  " + one_line(f"{one.path}:{one.line} {one.name} {verb} {callee}"))
    if rest := about.callers[SHOWN_CALLERS:]:
        lines.append(f"  and {len(rest):,} more, which --json lists.")
    return "\n".join(lines)


def review(found: Standings) -> str:
    lines = _section("Stale: confirm, supersede or retire each", found.stale)
    lines += _section("Orphaned: confirm each with a new anchor, or retire it", found.orphaned)
    if found.conflicts:
        lines += ["In conflict", *(f"  {one_line(one.detail)}" for one in found.conflicts), ""]
    counts = f"{found.fresh} fresh, {len(found.stale)} stale, {len(found.orphaned)} orphaned"
    return "\n".join([*lines, f"{counts}, {counted(len(found.conflicts), 'conflict')}."])


def _section(title: str, placed: list[Placed]) -> list[str]:
    lines = []
    for one in placed:
        decision = one.decision
        later = (decision.superseded_by or "")[:SHORT_ID]
        mark = f"{one.mark} by {later}" if later else one.mark
        lines.append(f"  {decision.short_id} [{mark}] {one_line(one.standing.place)}")
        lines.append(f"    {one_line(decision.text)}")
        lines += [f"    Why: {one_line(decision.rationale)}"] if decision.rationale else []
        lines += [f"    It {one_line(str(rule))}." for rule in decision.rules if one.is_active]
    return [title, *lines, ""] if lines else []


def _where(finding: Violation) -> str:
    return one_line(finding.path) + (f":{finding.line}" if finding.line else "")


def _remarks(report: Report) -> list[str]:
    remarks = list(report.notes)
    if not report.files:
        remarks.append("The change is empty. Edits that are not staged or committed are not in it.")
    if rest := report.findings[SHOWN_FINDINGS:]:
        remarks.append(f"{counted(len(rest), 'more finding')}, which --format json lists.")
    if report.skipped:
        remarks.append(f"Skipped {counted(len(report.skipped), 'binary file')}.")
    if report.override:
        remarks.append(f"Overridden by {report.override['by']}: {report.override['reason']}")
    return [one_line(remark) for remark in remarks]


def _verdict(report: Report) -> str:
    words = {"advised": "Clear, with advice", "overridden": "Let through"}
    checked = f"{counted(report.files, 'file')} against {counted(report.decisions, 'decision')}"
    return f"{words.get(report.verdict, report.verdict.capitalize())}. Checked {checked}."


def _way_through(report: Report) -> str | None:
    if report.verdict != "blocked" or not report.run_id:
        return None
    return f"  quoth code override {report.run_id} --by NAME --reason WHY"
