import pytest

from quoth import Actor, Forbidden, LanguageSample, Memory

ENGLISH = "We are going to the market with the children."
OTHERS = ["Wir gehen mit den Kindern auf den Markt.", "Мы идём на рынок.", "我们带孩子去市场。"]
NEITHER = ["ok", "42", "kubectl rollout restart nginx ✅", "def pay(): ..."]


@pytest.fixture
def memory(path):
    with Memory(path, embedding_model="none") as opened:
        yield opened


def store(memory, texts, **fields):
    return memory.remember_many([{"text": text, "kind": "note", **fields} for text in texts])


def test_a_small_memory_is_read_whole_but_for_what_is_hidden(memory):
    assert memory.language_sample() == LanguageSample(0, 0)
    store(memory, [ENGLISH, *OTHERS, *NEITHER])
    store(memory, ["let le = une, des = avec;"], kind="code")
    memory.revoke(memory.remember("Это больше не важно.").id, reason="Old")
    assert memory.language_sample() == LanguageSample(9, 3)


def test_a_large_memory_is_sampled_fairly_across_gaps(memory):
    store(memory, [f"{OTHERS[1]} {n}" for n in range(300)])
    store(memory, [f"{OTHERS[0]} {n}" for n in range(600)], user_id="gone")
    store(memory, [f"{ENGLISH} {n}" for n in range(600)])
    memory.erase(user_id="gone", reason="Asked")
    sample = memory.language_sample()
    assert 160 < sample.passages < 240
    assert sample.not_english / sample.passages == pytest.approx(1 / 3, abs=0.07)


def test_it_is_about_every_user_so_a_bound_key_may_not_ask(memory):
    with pytest.raises(Forbidden):
        memory.acting_as(Actor(user_id="ana")).language_sample()
