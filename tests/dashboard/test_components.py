import re
from datetime import datetime
from pathlib import Path

import pytest
from django.template import Context, Template

from dashboard import formatting, navigation
from dashboard.refusals import sentence
from dashboard.templatetags import ui
from quoth.types.errors import InvalidInput
from tests.dashboard.visiting import text_of

ROOT = Path(__file__).parents[2]


def render(source, **context):
    return Template("{% load ui %}" + source).render(Context(context))


@pytest.mark.parametrize(
    ("text", "query", "expected"),
    [
        ("Cafés & <b>", "cafe b", "<mark>Cafés</mark> &amp; &lt;<mark>b</mark>&gt;"),
        ("A & B", "amp", "A &amp; B"),
        ("我住在东京都", "东京都", "我住在<mark>东京都</mark>"),
        ("The cat", None, "The cat"),
    ],
)
def test_marking_leaves_the_text_as_it_is(text, query, expected):
    assert formatting.marked(text, query) == expected


def test_an_excerpt_of_a_long_text_holds_its_match():
    shown = formatting.excerpt("hay " * 500 + "needle" + " hay" * 500, "needle")
    assert re.fullmatch("…(hay ){1,12}<mark>needle</mark>.{1,280}…", shown)


def test_a_time_is_shown_where_it_was_said():
    said = datetime.fromisoformat("2026-03-01T23:30:00-08:00")
    assert text_of(formatting.moment(said)) == "1 Mar 2026, 23:30 UTC-08:00"


def test_a_component_does_not_see_the_pages_variables():
    assert "warn" not in render('{% badge "Fine" %}', tone="warn")


def test_tabs_can_hold_tabs():
    inner = '{% tabs id="i" label="I" %}{% tab label="C" %}c{% endtab %}{% endtabs %}'
    outer = '{% tab label="A" %}a{% endtab %}{% tab label="B" %}' + inner + "{% endtab %}"
    assert text_of(render('{% tabs id="o" label="O" %}' + outer + "{% endtabs %}")) == "A B a C c"


def test_every_icon_that_is_named_is_in_the_sprite():
    sprite = (ROOT / "static/vendor/lucide/icons.svg").read_text()
    templates = "".join(path.read_text() for path in (ROOT / "templates").rglob("*.html"))
    named = {*re.findall(r'\bicon[ =]"([\w-]+)"', templates), *(row[3] for row in navigation.PAGES)}
    assert named - set(re.findall(r'id="(.*?)"', sprite)) == set()


def test_every_tag_and_filter_is_documented():
    manual = (ROOT / "docs/dashboard-development.md").read_text()
    assert [
        name for name in (*ui.register.tags, *ui.register.filters) if f"`{name}" not in manual
    ] == []


@pytest.mark.parametrize(
    ("field", "message", "beside", "said"),
    [
        ("records[0].tags[2]", "must not be empty", True, "Item 3 must not be empty."),
        ("tags", "must be a list", False, "“Labels” must be a list."),
        (
            "rules[0].erase_after_days",
            "is required",
            False,
            "The erase after days of item 1 of the rules is required.",
        ),
        ("to_scope", "or to_user_id is required", True, "This or “To user” is required."),
        (None, "There is no user 'to_user_id'", False, "There is no user 'to_user_id'."),
    ],
)
def test_a_refusal_is_a_sentence(field, message, beside, said):
    labels = {"tags": "Labels", "to_user_id": "To user"}
    assert sentence(InvalidInput(message, field=field), labels, beside) == said
