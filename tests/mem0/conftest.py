import json

import pytest
from django.test import Client


class Mem0:
    """Mem0's routes as one key sees them, through Django's test client."""

    def __init__(self, token):
        self.client = Client(headers={"Authorization": f"Token {token}"})

    def send(self, method, route, body=None, **query):
        data = body if isinstance(body, str) else "" if body is None else json.dumps(body)
        return self.client.generic(
            method, f"/mem0/{route}", data, "application/json", query_params=query
        )

    def ok(self, method, route, body=None, **query):
        reply = self.send(method, route, body, **query)
        assert reply.status_code == 200, reply.content
        return reply.json()

    def add(self, *texts, **fields):
        messages = [{"role": "user", "content": text} for text in texts]
        return self.ok("POST", "v3/memories/add/", {"messages": messages, **fields})

    def remember(self, text, **fields):
        return self.add(text, **fields)["results"][0]["id"]

    def search(self, query, filters, **options):
        body = {"query": query, "filters": filters, **options}
        return self.ok("POST", "v3/memories/search/", body)["results"]

    def found(self, query, filters, **options):
        return sorted(texts(self.search(query, filters, **options)))

    def listed(self, filters, **options):
        reply = self.ok("POST", "v3/memories/", {"filters": filters, **options})
        return sorted(texts(reply["results"]))


def texts(memories):
    return [memory["memory"] for memory in memories]


@pytest.fixture
def mem0_with(api_with):
    return lambda *permissions, **limits: Mem0(api_with(*permissions, **limits).token)


@pytest.fixture
def mem0(api):
    return Mem0(api.token)
