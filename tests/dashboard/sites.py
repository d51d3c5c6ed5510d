"""A real server for the browser to visit."""

import re
from contextlib import contextmanager

import httpx

from tests.dashboard.browsing import OWNER
from tests.support.cast import PASSWORD
from tests.support.providers import Provider, echo
from tests.support.server import Server


@contextmanager
def served_site(folder, **environment):
    """It has an owner, a compiler, the empty project `support`, and the sample."""
    with (
        Provider(default=echo) as model,
        Server(
            folder, QUOTH_WEBHOOK_NETWORKS="127.0.0.1", **model.environment, **environment
        ) as server,
        httpx.Client(base_url=server.url, timeout=60, trust_env=False) as owner,
    ):

        def submit(url, **form):
            reply = owner.post(url, data=form, headers={"X-CSRFToken": owner.cookies["quoth_csrf"]})
            assert not reply.is_error, reply.text
            return reply

        owner.get(link := server.setup_link)
        submit(link, email=OWNER, password=PASSWORD, organization="Acme", project="Support")
        server.submit, server.model = submit, model
        server.sample_url = server.url + submit("/p/support/sample/").headers["Location"]
        server.new_project = re.search(
            r"/organizations/[^/]+/projects/new/", owner.get("/p/support/").text
        )[0]
        server.cookies = [
            {"name": k, "value": v, "url": server.url} for k, v in owner.cookies.items()
        ]
        yield server
