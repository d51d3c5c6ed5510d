import json
import re

from drf_spectacular.validation import validate_schema


def test_the_schema_is_valid_openapi_with_no_loose_reference(client):
    schema = client.get("/api/v1/schema").json()
    validate_schema(schema)
    referred = set(re.findall(r"#/components/schemas/(\w+)", json.dumps(schema)))
    assert "NewRecord" in referred
    assert referred <= set(schema["components"]["schemas"])


def test_the_page_loads_nothing_from_elsewhere(client):
    links = re.findall(r'(?:src|href)="([^"]+)"', client.get("/api/docs").text)
    assert links
    assert all(link.startswith("/") and client.get(link).status_code == 200 for link in links)
