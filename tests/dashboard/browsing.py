"""Steps and checks for tests in a real browser."""

import json
import os
import subprocess

from axe_playwright_python.sync_playwright import Axe

from tests.support import outside

OWNER = "owner@example.com"


def go(page, label):
    with page.expect_navigation():
        page.get_by_role("navigation", name="Main").get_by_role("link", name=label).click()


def is_signed_in(tab):
    return lambda: tab.page.request.get(f"{tab.site.url}/account/", max_redirects=0).ok


def paste(command, **environment):
    """Run a curl snippet in a shell, and return its JSON."""
    outside.program("curl")
    environment = os.environ | {"no_proxy": "*"} | environment
    return json.loads(subprocess.check_output(command, shell=True, env=environment, timeout=60))


def assert_usable(page):
    """No serious axe-core finding and no sideways scroll: light on a desktop, dark on a phone."""
    for scheme, width in ("dark", 375), ("light", 1440):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 900})
        options = {"resultTypes": ["violations"], "rules": {"target-size": {"enabled": True}}}
        serious = [
            (scheme, finding["id"], node["html"], node["failureSummary"])
            for finding in Axe().run(page, options=options).response["violations"]
            if finding["impact"] in ("serious", "critical")
            for node in finding["nodes"]
        ]
        assert serious == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width
