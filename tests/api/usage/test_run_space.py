import os

from memory.services.projects import files
from memory.services.usage import buffers


def test_recalls_neither_fill_the_storage_quota_nor_the_disk(
    api, api_with, organization_api, project
):
    organization_api.patch(f"projects/{project.slug}/quotas", storage_megabytes=1)
    api.remember("I adopted a cat.")
    reader = api_with("read")
    for _ in range(100):
        filters = {"metadata.a": {"in": [os.urandom(9000).hex() for _ in range(3)]}}
        assert reader.post("recall", query="cat", filters=filters).status_code == 200
        buffers.flush_all()
    assert api.post("records", records=[{"text": "And a dog."}]).status_code == 201
    assert 5 < len(api.get("runs", limit=100).json()["results"]) < 30
    assert files.path_of(project.id).stat().st_size < 2 * 10**6


def test_a_run_can_be_deleted_as_soon_as_its_recall_has_replied(api):
    run_id = api.post("recall", query="cat").json()["id"]
    assert api.delete(f"runs/{run_id}").json()["status"] == "complete"
    assert api.get("runs").json()["results"] == []
