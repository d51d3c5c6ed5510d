"""A project's settings, saved from a real browser."""

import pytest


@pytest.mark.submits("settings_memory")
def test_saving_leaves_alone_what_a_colleague_changed_meanwhile(tab):
    def switches():
        settings = tab.get("settings")
        return settings["redact_personal"], settings["keep_query_text"]

    tab.open("settings/memory/")
    tab.api.patch("settings", json={"keep_query_text": False}).raise_for_status()
    tab.page.get_by_label("Remove personal data").check()
    with tab.stores(switches, (True, False)):
        tab.press("Save")
