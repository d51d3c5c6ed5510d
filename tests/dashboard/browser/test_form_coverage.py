"""Every form has a test in a real browser. submissions.py says how to write one."""

import importlib
import inspect
import re
from pathlib import Path
from unittest.mock import Mock
from uuid import uuid4

import pytest
from django.conf import settings
from django.urls import is_valid_path

from tests.dashboard.browser.forms import BY_TEMPLATE, NAMES
from tests.dashboard.browser.submissions import Tab, form_at
from tests.support.permission_table import ROWS

NEVER_SHOWN = {
    "account_signup",
    "socialaccount_signup",
    "account_confirm_login_code",
    "account_email",
}
"""django-allauth routes these, but Quoth has no open sign-up, emailed codes or second addresses."""
TEMPLATES = Path(settings.TEMPLATES[0]["DIRS"][0])
FRAMES = {"components/overlays/dialog", "components/overlays/confirm", "account/snippets/form"}
"""Each use of these is a form, and is counted where it is used."""
POSTS = re.compile(
    r"""<form\b[^>]*(?:method=["']?post|hx-post|data-posts-when-long)
    | <(?!form\b)\w+[^>]*\s(?:hx-post|formaction)=
    | \{%\s*(?:confirm\s|dialog\s[^%]*\bsubmit=|include\s"account/snippets/form)""",
    re.VERBOSE | re.IGNORECASE,
)


def routes():
    """Whatever takes a browser's POST. test_permissions.py proves that the table is whole."""
    for row in ROWS:
        if row.verb == "POST" and not row.is_json:
            paths = (re.sub(r"\$\w+", id, row.path.partition("?")[0]) for id in ("1", str(uuid4())))
            route = next(filter(None, map(is_valid_path, paths)))
            if route.namespace == "dashboard" or row.status in ("200", "302", "in"):
                yield route.url_name


def submitted():
    for file in Path(__file__).parent.rglob("test_*.py"):
        name = ".".join(file.relative_to(Path(__file__).parents[3]).with_suffix("").parts)
        module = importlib.import_module(name)
        for name, test in inspect.getmembers(module, inspect.isfunction):
            marks = getattr(test, "pytestmark", [])
            runs = name.startswith("test_") and not {"skip", "xfail"} & {m.name for m in marks}
            if runs and "tab" in inspect.signature(test).parameters:
                yield from (form for m in marks if m.name == "submits" for form in m.args)


def test_every_form_is_submitted_in_a_browser():
    assert sorted({*routes(), *NAMES} - NEVER_SHOWN - set(submitted())) == []


def test_every_form_of_every_template_has_a_name_of_its_own():
    """Routes alone would miss a second form that posts where a tested one does."""
    held = {
        page.relative_to(TEMPLATES).with_suffix("").as_posix(): count
        for page in TEMPLATES.rglob("*.html")
        if (count := len(POSTS.findall(page.read_text())))
    }
    named = {template: len(names) for template, names in BY_TEMPLATE.items()}
    assert held == named | dict.fromkeys(FRAMES, 1), "List the form in forms.py."
    assert len(NAMES) == len(set(NAMES))


def test_forms_that_share_a_route_are_told_apart():
    rating = "/p/support/runs/1/feedback/", "/p/support/runs/1/"
    assert form_at(*rating, "Bad recall") == "rate_run"
    assert form_at(*rating, "Save note") == "rate_run: Save note"
    assert form_at("/accounts/logout/", "/", "Sign out") == "account_logout from home"


def test_every_form_of_a_project_is_stamped():
    """A bare token would let a form reach a project that has taken the slug of its own."""
    pages = (TEMPLATES / "dashboard").rglob("*.html")
    inside = [page for page in pages if page.parent.name != "entrance"]
    assert len(inside) > 100
    assert [page for page in inside if "{% csrf_token %}" in page.read_text()] == []


def test_a_mark_is_not_enough():
    """Sending a form proves nothing until what it stored has been seen to change."""
    tab = Tab(Mock(), site=None, slug="support", api=None)
    tab.sent.append("edit_key")
    assert tab.unproven(["edit_key"]) == {"edit_key"}
    with pytest.raises(AssertionError, match="It was so before"), tab.stores(lambda: 1, 1):
        tab.sent.append("edit_key")
    assert tab.unproven(["edit_key"]) == {"edit_key"}
