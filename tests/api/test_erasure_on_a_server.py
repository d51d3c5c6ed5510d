"""Erasure as an operator would check it: over REST, and then in the bytes of the data folder."""

from quoth.engine.memory import Memory
from tests.engine.erasure.test_erasure import on_disk
from tests.support.server import eventually


def test_nothing_of_an_erased_user_stays_in_the_data_folder_the_log_or_another_process(server):
    user = {"user_id": "zqxjvkuser"}
    said = {"text": "My locker code is zqxjvk77, zqxjvkrunning.", "metadata": {"a": "zqxjvkmeta"}}
    before = set(server.data.rglob("*.db"))
    with server.client(server.create_project("Erasure")[1]) as api:
        api.put("sessions/zqxjvksession", json={"messages": [said], **user}).raise_for_status()
        api.post("records", json={"records": [{"text": "Bram stays.", "user_id": "bram"}]})
        assert api.get("records", params={"q": "zqxjvk77", **user}).json()["count"] == 1

        def recall(query, **whose):
            return api.post("recall", json={"query": query, **whose}).json()["hits"]

        assert recall("zqxjvk77 locker", **user)
        assert recall("zqxjvk77 zqxjvkwritten", all_users=True)
        eventually(lambda: on_disk(server.data, "zqxjvkwritten"))
        assert recall("zqxjvk77 zqxjvkbuffered", all_users=True)

        (file,) = set(server.data.rglob("*.db")) - before
        with Memory(file, embedding_model="none") as ours:
            assert ours.recall("locker code", **user).hits
            receipt = api.post("erasures", json={"reason": "Asked", **user})
            assert (receipt.status_code, receipt.json()["erased"]) == (200, 1)
            assert not on_disk(server.folder, "zqxjvk")
            assert ours.recall("locker code", **user).searched == 0

        # Once a later recall is on disk, so is all that the server still held in its buffers.
        assert recall("Bram stays afterwards", user_id="bram")
        eventually(lambda: on_disk(server.data, "Bram stays afterwards"))
        assert not on_disk(server.folder, "zqxjvk")
