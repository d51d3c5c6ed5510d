import pytest

from accounts import audit
from memory.services.projects import backups
from tests.dashboard.visiting import error_beside, text_of


def test_the_tab_says_when_the_project_was_last_backed_up(visit, admin, project, other_project):
    audit.log("operator", backups.CREATED, other_project, records=7)
    assert "No backup of this project" in text_of(visit(admin).get("settings_export"))
    audit.log("operator", backups.CREATED, project, records=1200)
    assert "with 1,200 records" in text_of(visit(admin).get("settings_export"))


def test_an_admin_downloads_the_project_or_one_user(visit, admin, editor, remember):
    remember("Hers", user_id="ana")
    remember("His", user_id="bo")
    whole, hers = (b"".join(visit(admin).get("export", **q)) for q in ({}, {"user_id": "ana"}))
    assert (b"Hers" in whole, b"His" in whole) == (True, True)
    assert (b"Hers" in hers, b"His" in hers) == (True, False)
    assert visit(editor).get("export").status_code == 403


@pytest.mark.parametrize(("user_id", "error"), [("", "Name the user"), ("anna", "not a user")])
def test_a_blank_or_unknown_user_downloads_nothing(visit, admin, user_id, error):
    assert error in error_beside(visit(admin).get("export", user_id=user_id), "user_id")
