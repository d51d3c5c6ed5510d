import json
import re

import pytest
from drf_spectacular.validation import validate_schema


def test_the_schema_is_valid_openapi_with_no_loose_reference(client):
    schema = client.get("/api/v1/schema").json()
    validate_schema(schema)
    referred = set(re.findall(r"#/components/schemas/(\w+)", json.dumps(schema)))
    assert "NewRecord" in referred
    assert referred <= set(schema["components"]["schemas"])


@pytest.mark.parametrize(
    ("method", "path", "model", "required"),
    [
        ("delete", "records/{record_id}", "Forgetting", False),
        ("delete", "projects/{slug}", "ProjectDeletion", True),
        ("post", "records", "Write", True),
    ],
)
def test_a_body_is_described_whatever_the_method(client, method, path, model, required):
    body = client.get("/api/v1/schema").json()["paths"][f"/api/v1/{path}"][method]["requestBody"]
    assert body["content"]["application/json"]["schema"]["$ref"].endswith(f"/{model}")
    assert body["required"] is required


def test_the_page_loads_nothing_from_elsewhere(client):
    links = re.findall(r'(?:src|href)="([^"]+)"', client.get("/api/docs").text)
    assert links
    assert all(link.startswith("/") and client.get(link).status_code == 200 for link in links)
