import json

import pytest

from quoth.environment import BadSetting
from quoth.server import worker_settings

HERE, ELSEWHERE, TOKEN = "http://127.0.0.1:1", "https://quoth.example.com", "t" * 32


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("QUOTH_REDIS_URL", "amqp://:hunter2@host", "must be like redis://"),
        ("QUOTH_REDIS_URL", "redis://:hunter2@host:port", "must be like redis://"),
        ("QUOTH_REDIS_URL", "redis://:hunter2@host/first", "must be like redis://"),
        ("QUOTH_WORKER_TOKEN", "hunter2", "32 or more"),
        ("QUOTH_WORKER_TOKEN", "hunter2é" * 5, "ASCII"),
        ("QUOTH_WORKER_TOKEN", "qth_" + "hunter2" * 5, "not be an API key"),
    ],
)
def test_a_bad_setting_is_refused_and_not_repeated(monkeypatch, tmp_path, name, value, cause):
    monkeypatch.setenv(name, value)
    with pytest.raises(BadSetting, match=cause) as refusal:
        worker_settings.accepted_tokens(tmp_path)
    assert "hunter2" not in str(refusal.value)


def test_the_data_folders_token_goes_only_to_its_own_server(monkeypatch, tmp_path):
    monkeypatch.setenv("QUOTH_DATA_DIR", str(tmp_path))
    with pytest.raises(FileNotFoundError):
        worker_settings.find_server()
    (tmp_path / "server.json").write_text(json.dumps({"url": HERE}))
    (tmp_path / "worker_token").write_text("local")
    assert worker_settings.find_server() == (HERE, "local")
    monkeypatch.setenv("QUOTH_URL", ELSEWHERE)
    with pytest.raises(BadSetting, match="QUOTH_WORKER_TOKEN must be set"):
        worker_settings.find_server()
    monkeypatch.setenv("QUOTH_WORKER_TOKEN", TOKEN)
    assert worker_settings.find_server() == (ELSEWHERE, TOKEN)
