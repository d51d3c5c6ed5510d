"""The team's own questions, how recall does on them over time, and which ones changed."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.urls import path

from accounts.access import Caller
from dashboard.figures import Chart
from dashboard.formatting import counted
from dashboard.forms.retrieval.evaluations import EvaluationForm, UploadForm
from dashboard.listing import paged
from dashboard.pages import ACTION, FORM, go_to, project_view, show, url_of
from memory.services import evaluations
from memory.services.usage import downloads
from quoth.types.common.nulls import without_nulls
from quoth.types.errors import InvalidInput
from quoth.types.evaluations import BadCases, Case, Evaluation, Outcome

CHARTED = 60
CHANGES_SHOWN = 8
VIEWS = {"": "All", "changed": "Changed", "missed": "Missed"}
GRADED_VIEWS = VIEWS | {"misread": "Misread", "ungraded": "Ungraded"}
FIGURES = {"recall": "Recall", "mrr": "MRR", "accuracy": "Accuracy"}


@project_view("read")
def index(request: HttpRequest, caller: Caller) -> HttpResponse:
    page, pager = paged(request, lambda paging: evaluations.search(caller, paging))
    recent = evaluations.search(caller, {"limit": CHARTED}).results
    complete = [each for each in recent if each.status == "complete"]
    return show(
        request,
        caller,
        "evaluations/page",
        page=page,
        pager=pager,
        case_count=evaluations.cases(caller, {"limit": 1}).count,
        has_accuracy=any(each.grades for each in page.results),
        unfinished=[each for each in reversed(recent) if not each.finished_at],
        **(_latest(caller, complete) if complete else {}),
    )


@project_view("read")
def detail(request: HttpRequest, caller: Caller, evaluation_id: str) -> HttpResponse:
    evaluation, only = evaluations.get(caller, evaluation_id), request.GET.get("only", "")
    page, pager = paged(
        request,
        lambda paging: evaluations.outcomes(caller, evaluation.id, paging | {"only": only or None}),
    )
    return show(
        request,
        caller,
        "evaluations/evaluation",
        evaluation=evaluation,
        outcomes=_linked(caller, page.results, evaluation),
        pager=pager,
        views=(GRADED_VIEWS if evaluation.grades else VIEWS).items(),
        only=only,
    )


@project_view("read")
def progress(request: HttpRequest, caller: Caller, evaluation_id: str) -> HttpResponse:
    """Polled. The page is loaded again when there are figures to show."""
    evaluation = evaluations.get(caller, evaluation_id)
    response = show(request, caller, "evaluations/progress", evaluation=evaluation)
    if evaluation.finished_at:
        response["HX-Refresh"] = "true"
    return response


@project_view("write", FORM)
def start(request: HttpRequest, caller: Caller) -> HttpResponse:
    form = EvaluationForm(request.POST if request.method == "POST" else None, auto_id="start_%s")
    if form.is_valid():
        with form.catching():
            evaluations.start(caller, form.evaluation())
            return go_to(request, url_of(caller.project, "evaluations"))
    counts = evaluations.cases(caller, {"limit": 1})
    is_private = evaluations.is_private(caller)
    return show(request, caller, "evaluations/start", form=form, cases=counts, private=is_private)


@project_view("write", ACTION)
def resume(request: HttpRequest, caller: Caller, evaluation_id: str) -> HttpResponse:
    evaluation = evaluations.resume(caller, evaluation_id)
    return go_to(request, url_of(caller.project, "evaluation", evaluation.id))


@project_view("read")
def cases(request: HttpRequest, caller: Caller) -> HttpResponse:
    page, pager = paged(request, lambda paging: evaluations.cases(caller, paging))
    rows = [(case, _in_lab(caller, case)) for case in page.results]
    return show(request, caller, "evaluations/cases", rows=rows, pager=pager, case_count=page.count)


@project_view("read")
def download(request: HttpRequest, caller: Caller) -> HttpResponseBase:
    lines = evaluations.cases_as_csv(caller, {})
    return downloads.as_attachment(caller, "cases", lines)


@project_view("write", FORM)
def upload(request: HttpRequest, caller: Caller) -> HttpResponse:
    sent = (request.POST, request.FILES) if request.method == "POST" else ()
    form, faults = UploadForm(*sent), []
    if form.is_valid():
        try:
            done = evaluations.upload_cases(caller, form.cleaned_data["file"].file)
        except BadCases as refusal:
            faults = refusal.lines
        except InvalidInput as refusal:
            form.add_error("file", str(refusal))
        else:
            said = f"Added {counted(done.added, 'case')}."
            said += f" Updated {done.existing:,}." if done.existing else ""
            said += f" Columns not used: {', '.join(done.ignored)}." if done.ignored else ""
            messages.success(request, said)
            return go_to(request, url_of(caller.project, "cases"))
    return show(request, caller, "evaluations/upload_cases", form=form, faults=faults)


@project_view("write", FORM)
def delete_case(request: HttpRequest, caller: Caller, case_id: str) -> HttpResponse:
    if request.method != "POST":
        return show(
            request, caller, "evaluations/delete_case", case=evaluations.case(caller, case_id)
        )
    evaluations.delete_case(caller, case_id)
    messages.success(request, "Case deleted.")
    return go_to(request, url_of(caller.project, "cases"))


def _latest(caller: Caller, complete: list[Evaluation]) -> dict[str, Any]:
    """Figures at different limits do not compare, so the chart keeps to the latest one's."""
    latest = complete[0]
    alike = [each for each in complete if each.limit == latest.limit]
    changed = [
        outcome
        for only in ("worse", "better")
        for outcome in evaluations.outcomes(
            caller, latest.id, {"only": only, "limit": CHANGES_SHOWN}
        ).results
    ]
    context = {"latest": latest, "outcomes": _linked(caller, changed[:CHANGES_SHOWN], latest)}
    if len(alike) == 1:
        return context
    figures = [_comparable(each) for each in alike]
    names = [name for name in FIGURES if any(name in each for each in figures)]
    points = [
        (f"{each.started_at.day} {each.started_at:%b %H:%M}", [its.get(name) for name in names])
        for each, its in zip(alike, figures, strict=True)
    ]
    gains = {}
    for name, now in figures[0].items():
        if before := [each[name] for each in figures[1:] if name in each]:
            by = round(now - before[0], 3)
            gains[name] = f"{by:+.3f} on the one before" if by else "Same as the one before"
    chart = Chart([FIGURES[name] for name in names], points[::-1]) if names else None
    return context | {"chart": chart, "gains": gains}


def _comparable(evaluation: Evaluation) -> dict[str, float]:
    """Its figures by name. Accuracy over only some of the cases would pass for a change."""
    is_partial = evaluation.grades and evaluation.grades.ungraded
    figures = {name: getattr(evaluation, name) for name in FIGURES}
    return without_nulls(figures | ({"accuracy": None} if is_partial else {}))


def _linked(caller: Caller, outcomes: list[Outcome], of: Evaluation) -> list[tuple[Outcome, str]]:
    return [(outcome, _in_lab(caller, outcome.case, limit=of.limit)) for outcome in outcomes]


def _in_lab(caller: Caller, case: Case, **more: Any) -> str:
    """The case's question, with "why not this record?" asked of what it expects."""
    expected = " ".join(record.record_id for record in case.expected)
    return url_of(caller.project, "lab", replay=case.id, **more, why=expected)


urlpatterns = [
    path("evaluations/", index, name="evaluations"),
    path("evaluations/start/", start, name="start_evaluation"),
    path("evaluations/cases/", cases, name="cases"),
    path("evaluations/cases/download/", download, name="download_cases"),
    path("evaluations/cases/upload/", upload, name="upload_cases"),
    path("evaluations/cases/<slug:case_id>/delete/", delete_case, name="delete_case"),
    path("evaluations/<slug:evaluation_id>/", detail, name="evaluation"),
    path("evaluations/<slug:evaluation_id>/resume/", resume, name="resume_evaluation"),
    path("evaluations/<slug:evaluation_id>/progress/", progress, name="evaluation_progress"),
]
