"""Who may open what, and that stored markup never becomes part of a page."""

import pytest

from dashboard.urls import project_pages

LEAST_ROLE = {
    **dict.fromkeys("overview health attention start arrival search".split(), "viewer"),
    **dict.fromkeys("records record lab".split(), "viewer"),
    **dict.fromkeys("add_record edit_record retry_jobs".split(), "editor"),
    **dict.fromkeys("start_key remove_sample".split(), "admin"),
    "add_sample": "owner",
}
ACTIONS = {"retry_jobs", "start_key", "add_sample"}
ROLES = ["viewer", "editor", "admin", "owner"]
MARKUP = "<img src=x onerror=alert(1)>\"'"


def statuses(visitor, record_id):
    found = {}
    for route in project_pages:
        send = visitor.post if route.name in ACTIONS else visitor.get
        arguments = [record_id] * len(route.pattern.converters)
        found[route.name] = send(route.name, *arguments).status_code
    return found


@pytest.mark.parametrize("role", ROLES)
def test_each_role_opens_its_own_pages_and_no_more(role, request, visit, remember, project):
    project.is_sample = True
    project.save()
    found = statuses(visit(request.getfixturevalue(role)), remember("Hello"))
    allowed = {name: ROLES.index(role) >= ROLES.index(least) for name, least in LEAST_ROLE.items()}
    assert {name: status in (200, 302) for name, status in found.items()} == allowed
    assert {found[name] for name in found if not allowed[name]} <= {403}


def test_an_outsider_finds_nothing(visit, outsider, remember):
    assert set(statuses(visit(outsider), remember("Hello")).values()) == {404}


def test_a_stranger_is_sent_to_sign_in(visit, remember):
    assert set(statuses(visit(), remember("Hello")).values()) == {302}
    assert visit().get("records").url.startswith("/accounts/login/")


@pytest.mark.parametrize("action", sorted(ACTIONS))
def test_following_a_link_changes_nothing(action, visit, owner):
    assert visit(owner).get(action).status_code == 405


def test_a_viewer_is_not_offered_what_they_cannot_do(visit, viewer, editor, remember):
    record = remember("Hello")
    for user, offered in (viewer, False), (editor, True):
        assert ("Add record" in visit(user).get("records").text) == offered
        assert ("/edit/" in visit(user).htmx("drawer").get("record", record).text) == offered


def test_markup_in_any_stored_field_stays_text(visit, owner, remember, project):
    project.name = project.environment = project.organization.name = MARKUP
    project.save()
    project.organization.save()
    names = "user_id agent_id workspace session_id speaker scope".split()
    fields = dict.fromkeys(names, MARKUP) | {"tags": [MARKUP], "metadata": {MARKUP: MARKUP}}
    links = [{"type": MARKUP, "record_id": remember(MARKUP, **fields)}]
    record = remember(
        f"alert {MARKUP}", **fields, external_id=MARKUP, provenance={"source": MARKUP}, links=links
    )
    me = visit(owner)
    for reply in (
        me.get("overview"),
        me.get("start"),
        me.get("records", q=MARKUP, tag=MARKUP, user_id=MARKUP),
        me.htmx("drawer", on="/p/support/records/?q=img").get("record", record),
        me.get("edit_record", record),
        me.post("edit_record", record, text="Other", version=7),
        me.get("lab", query=MARKUP, user_id=MARKUP, scopes=MARKUP),
        me.get("lab", query="absent", user_id=MARKUP, scopes=MARKUP + "s"),
        me.get("lab", query="absent", filters='{"<img src=x>": 1}'),
        me.get("search", q=MARKUP),
    ):
        assert "&lt;" in reply.text
        assert "<img src=x" not in reply.text
        assert "alert(1)>" not in reply.text


def test_pages_of_memory_are_not_cached(visit, viewer):
    assert "no-store" in visit(viewer).get("records")["Cache-Control"]
