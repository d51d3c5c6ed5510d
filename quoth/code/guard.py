"""Check a change against the decisions that govern it. Only a fresh one can block."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

from ..types.errors import Forbidden, QuothError
from . import diffs, freshness, rules
from .change import Change
from .diffs import FileChange
from .freshness import FRESH, ORPHANED, STALE, Standing, Tree
from .outline import last_word
from .team import Decision, Team, sendable

BLOCK, ADVISE = "block", "advise"
KEPT_FOR_EACH = 10  # Findings of one decision that the server is told of.
MOST_JUDGED, MOST_HUNKS, LONGEST_HUNK = 20, 100, 50_000


@dataclass(frozen=True, slots=True)
class Violation:
    decision: Decision
    standing: Standing
    level: str
    kind: str
    path: str
    line: int | None
    message: str
    code: str | None = None


@dataclass
class Report:
    change: str
    files: int
    skipped: list[str]
    """Binary files."""
    decisions: int
    findings: list[Violation]
    verdict: str = "clear"
    run_id: str | None = None
    override: dict[str, Any] | None = None
    notes: list[str] = field(default_factory=list)


class Guard:
    def __init__(self, change: Change, team: Team, decisions: list[Decision]) -> None:
        self._change, self._team, self._decisions = change, team, decisions
        self._before = Tree.at(change.repository, change.base, change.before)
        self._by_old_path = {file.old: file for file in change.texts if file.old}
        by_path = {file.path: file for file in change.texts}
        self._after = Tree.at(change.repository, None, lambda path: change.after(by_path[path]))
        self._standings: dict[str, Standing] = {}

    def check(self, *, judge: bool = False) -> Report:
        change = self._change
        found = [one for decision in self._decisions for one in self._against(decision)]
        skipped = [file.path for file in change.files if file.binary]
        digest = diffs.fingerprint(change.files)
        report = Report(digest, len(change.files), skipped, len(self._decisions), found)
        if judge:
            self._add_opinions(report)
        report.findings.sort(key=lambda finding: finding.level != BLOCK)
        if change.files and self._decisions:
            self._record(report)
        try:
            freshness.publish(change.repository, self._team, self._decisions, thorough=False)
            self._foretell(report)
        except QuothError as error:
            report.notes.append(f"Freshness was not reported: {error}")
        return report

    def payload(self) -> dict[str, Any] | None:
        """What the judge would be sent. None if the change comes near no decision."""
        asked, _ = self._for_the_judge()
        return asked and self._team("judge", **asked, dry_run=True)

    def _foretell(self, report: Report) -> None:
        """A hook runs before its commit, and no check may follow to tell what that commit did."""
        outcomes = {"changed": STALE, "removed": ORPHANED}
        drifting = [
            (one.decision, replace(one.standing, freshness=outcomes[one.kind]))
            for one in report.findings
            if one.kind in outcomes
        ]
        if drifting and self._change.is_staged and report.verdict != "blocked":
            freshness.foretell(self._change.repository, self._team, drifting)

    def _standing(self, decision: Decision) -> Standing:
        """A decision that was made on top of the base is newer, so it cannot be out of date."""
        if decision.id not in self._standings:
            anchor = decision.anchor
            is_newer = anchor.base_commit == self._change.base
            found = self._before.standing(decision, follow=not is_newer)
            if found.freshness != FRESH and is_newer:
                found = Standing(FRESH, anchor, anchor.path)
            self._standings[decision.id] = found
        return self._standings[decision.id]

    def _against(self, decision: Decision) -> Iterator[Violation]:
        for rule in decision.rules:
            for path, line, code in rules.breaches(rule, self._anchored(decision), self._change):
                standing = self._standing(decision)
                level = BLOCK if standing.freshness == FRESH else ADVISE
                kind, verb = "forbidden", "adds"
                if rule.kind == "require":
                    kind, verb = "required", "removes" if line else "lacks"
                message = f'{verb} "{rule.phrase}", which is {kind}'
                yield Violation(decision, standing, level, kind, path, line, message, code)
        if self._touched(decision):
            yield from self._drift(decision, self._standing(decision))

    def _anchored(self, decision: Decision) -> list[str]:
        """Its files. A required phrase goes where the symbol goes, so that one is looked for."""
        follows = any(rule.kind == "require" and not rule.paths for rule in decision.rules)
        if follows and self._may_have_lost(decision):
            return [self._standing(decision).path]
        return [anchor.path for anchor in decision.anchors]

    def _may_have_lost(self, decision: Decision) -> bool:
        phrases = [rules.pattern(rule) for rule in decision.rules if rule.kind == "require"]
        removed = (text for file in self._change.texts for _, text in file.changed("-"))
        return any(phrase.search(text) for text in removed for phrase in phrases)

    def _touched(self, decision: Decision) -> list[FileChange]:
        paths = {anchor.path for anchor in decision.anchors}
        return [file for file in self._change.texts if paths & {file.old, file.new}]

    def _drift(self, decision: Decision, standing: Standing) -> Iterator[Violation]:
        """Advice, where the change is what will make a decision stale or orphan it."""
        file, name = self._by_old_path.get(standing.path), standing.anchor.symbol
        if standing.freshness != FRESH or file is None:
            return
        word, after = last_word(name), self._after
        others = (f for f in self._change.texts if any(word in t for _, t in f.changed("+")))
        # Any of its anchors: the new code may have been confirmed before it is committed.
        if any(after.holds(one.path, a) for one in chain([file], others) for a in decision.anchors):
            return
        confirm = f"quoth code confirm {decision.short_id}"
        if own := after.symbol(file.path, name):
            message = f"changes {name}. If the decision still holds, run: {confirm}"
            yield Violation(decision, standing, ADVISE, "changed", file.path, own.line, message)
        else:
            message = f"removes {name}. Retire the decision, or run: {confirm} --anchor PATH::NAME"
            yield Violation(decision, standing, ADVISE, "removed", file.path, None, message)

    def _for_the_judge(self) -> tuple[dict[str, Any] | None, int]:
        """The request, and how many hunks and decisions it has no room for.

        Only files that hold an anchor, or that a rule names or catches, leave the machine.
        """
        near: dict[str, Any] = {}
        paths: set[str] = set()
        for decision in self._decisions:
            named = [rules.coverage(rule, []) for rule in decision.rules if rule.paths]
            own = {file.path for file in self._touched(decision)}
            own |= {f.path for f in self._change.texts if any(covers(f.path) for covers in named)}
            own |= {finding.path for finding in self._against(decision)}
            if own:
                near[decision.id] = self._standing(decision).freshness == FRESH
                paths |= own
        hunks = [
            {"path": file.path, "before": "\n".join(h.side("-")), "after": "\n".join(h.side("+"))}
            for file in self._change.texts
            if file.path in paths
            for h in file.hunks
        ]
        if not hunks:
            return None, 0
        fresh_first = sorted(near, key=lambda id: not near[id])[:MOST_JUDGED]
        asked = {
            "decisions": [{"id": id, "fresh": near[id]} for id in fresh_first],
            "hunks": [
                {name: sendable(text)[:LONGEST_HUNK] for name, text in hunk.items()}
                for hunk in hunks[:MOST_HUNKS]
            ],
        }
        return asked, len(hunks[MOST_HUNKS:]) + len(near) - len(fresh_first)

    def _add_opinions(self, report: Report) -> None:
        asked, unsent = self._for_the_judge()
        if asked is None:
            report.notes.append("The judge was not asked: the change comes near no decision.")
            return
        try:
            judged = self._team("judge", **asked)
        except QuothError as error:
            judged = {"status": "failed", "detail": str(error)}
        if judged["status"] != "judged":
            report.notes.append(f"The judge gave no opinion. {judged['detail']}")
            return
        if left_out := unsent + judged["hunks_left_out"]:
            report.notes.append(f"Hunks and decisions that the judge had no room for: {left_out}.")
        by_id = {decision.id: decision for decision in self._decisions}
        for opinion in judged["opinions"]:
            decision, why = by_id[opinion["decision_id"]], opinion["reason"]
            sure = f"confidence {opinion['confidence']:g}"
            if opinion["verdict"] == "keeps":
                report.notes.append(f"The judge finds {decision.short_id} kept ({sure}): {why}")
            elif opinion["verdict"] == "contradicts":
                standing, quote = self._standing(decision), opinion["quote"]
                level, path = BLOCK if opinion["blocks"] else ADVISE, opinion["path"]
                said = (
                    f"contradicts it, says the judge ({sure}{'' if quote else ', uncited'}): {why}"
                )
                place = (path or standing.path, self._line_of(path, quote))
                finding = Violation(decision, standing, level, "contradiction", *place, said, quote)
                report.findings.append(finding)

    def _line_of(self, path: str | None, quote: str | None) -> int | None:
        files = (file for file in self._change.texts if file.path == path)
        lines = (line for file in files for line in file.changed("+"))
        return next((n for n, text in lines if " ".join(text.split()) == quote), None)

    def _record(self, report: Report) -> None:
        """The server knows of overrides, so it has the last word."""
        repository, told = self._change.repository, dict[str, list[Violation]]()
        for finding in report.findings:
            told.setdefault(finding.decision.id, []).append(finding)
        run = {
            "workspace": repository.workspaces[0],
            "branch": sendable(repository.branch or "")[:200] or None,
            "change": report.change,
            "files": report.files,
            "findings": [
                {"decision_id": id, "path": sendable(one.path)}
                | {"level": one.level, "kind": one.kind, "line": one.line}
                for id, findings in told.items()
                for one in findings[:KEPT_FOR_EACH]
            ],
        }
        try:
            reply = self._team("guard", **run)
        except Forbidden:
            reply = self._team("guard", **run, dry_run=True)
            report.notes.append("This key cannot write, so the run was not recorded.")
        report.verdict, report.run_id = reply["verdict"], reply["id"]
        report.override = reply["override"]
        excused = {one["decision_id"] for one in reply["findings"] if one["level"] == "overridden"}
        report.findings = [
            replace(one, level="overridden")
            if one.level == BLOCK and one.decision.id in excused
            else one
            for one in report.findings
        ]
