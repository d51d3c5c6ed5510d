"""ONNX Runtime against sentence-transformers on PyTorch. One file, as that is slow to import."""

import numpy as np
import pytest

from quoth.engine.embeddings import runtimes
from quoth.engine.embeddings.calibration import Calibrated
from quoth.engine.embeddings.cross_encoder import (
    DEFAULT_RERANKER,
    OnnxReranker,
    PyTorchReranker,
    load_reranker,
)
from quoth.engine.embeddings.embedders import (
    MULTILINGUAL_MODEL,
    OnnxEmbedder,
    SentenceTransformerEmbedder,
    load_model,
)
from quoth.engine.embeddings.embedding_jobs import EMBEDDERS
from quoth.types.errors import ModelUnavailable
from tests.engine.embeddings.models import E5, MINILM, downloaded, loaded
from tests.support import outside

QUERY = "When does the ferry leave?"
TEXTS = [
    "The ferry leaves at nine.",
    "Jörg liebt Käse",
    "  def pay(): ...\n",
    "У меня аллергия на арахис.",
    "我最喜欢喝乌龙茶。",
    "We talked at length. " * 30 + "Then my puppy chewed the sofa. " * 30,
]


@pytest.fixture(autouse=True)
def extra(monkeypatch):
    outside.package("sentence_transformers")
    monkeypatch.setattr(runtimes, "_has_gpu", lambda: False)


def least_cosine(one, other):
    passages = (one.embed_passages(TEXTS) * other.embed_passages(TEXTS)).sum(axis=1)
    return min(*passages, one.embed_query(QUERY) @ other.embed_query(QUERY))


def save_tiny(folder, kind, model_class="AutoModel", dtype="float32", **options):
    """Random weights, large enough for every part to matter, at a width that fills no block."""
    import torch
    import transformers

    torch.manual_seed(0)
    sizes = {"hidden_size": 40, "intermediate_size": 136, "num_hidden_layers": 2}
    sizes |= {"num_attention_heads": 4, "max_position_embeddings": 66, "vocab_size": 30522}
    config = transformers.AutoConfig.for_model(kind, **sizes, **options)
    model = getattr(transformers, model_class).from_config(config)
    for name, values in model.named_parameters():
        torch.nn.init.normal_(values, mean="LayerNorm.weight" in name, std=0.2)
    model.to(getattr(torch, dtype)).save_pretrained(folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(downloaded(MINILM), model_max_length=64)
    tokenizer.save_pretrained(folder)
    return str(folder)


def test_the_default_model_agrees_with_its_original(default_model):
    assert least_cosine(EMBEDDERS[default_model].model, SentenceTransformerEmbedder(MINILM)) > 0.97


@pytest.mark.parametrize("name", [E5, MULTILINGUAL_MODEL])
def test_vectors_that_pytorch_stored_stay_comparable(name):
    least = 0.97 if (downloaded(name) / "onnx").exists() else 0.995  # A publisher's is coarser.
    ours = loaded(EMBEDDERS, name)
    assert isinstance(ours._embedder, OnnxEmbedder)
    assert least_cosine(ours, Calibrated(SentenceTransformerEmbedder(name))) > least


def test_the_cross_encoder_agrees():
    downloaded(DEFAULT_RERANKER)
    ours = OnnxReranker(DEFAULT_RERANKER).logits(QUERY, TEXTS)
    assert ours == pytest.approx(PyTorchReranker(DEFAULT_RERANKER).logits(QUERY, TEXTS), abs=0.5)


@pytest.mark.parametrize(
    ("kind", "pooling", "dtype"),
    [("bert", "cls", "float32"), ("bert", "max", "float16"), ("xlm-roberta", "mean", "bfloat16")],
)
def test_a_folder_is_run_as_its_files_declare(tmp_path, own_cache, kind, pooling, dtype):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import Dense, Pooling, Transformer

    encoder = Transformer(save_tiny(tmp_path / "base", kind, dtype=dtype), max_seq_length=24)
    SentenceTransformer(
        modules=[encoder, Pooling(40, pooling), Dense(40, 32)],
        prompts={"query": "find this: ", "document": "a note says: "},
        truncate_dim=20,
    ).save(folder := str(tmp_path / "model"), create_model_card=False)
    assert least_cosine(OnnxEmbedder(folder), SentenceTransformerEmbedder(folder)) > 0.998


def test_a_roberta_cross_encoder_agrees(tmp_path, own_cache):
    folder = save_tiny(tmp_path, "xlm-roberta", "AutoModelForSequenceClassification", num_labels=1)
    theirs = PyTorchReranker(folder).logits(QUERY, TEXTS)
    assert np.ptp(theirs) > 0.1
    assert OnnxReranker(folder).logits(QUERY, TEXTS) == pytest.approx(theirs, abs=0.03)


def test_a_classifier_with_several_labels_cannot_rerank(tmp_path, own_cache):
    folder = save_tiny(tmp_path, "bert", "AutoModelForSequenceClassification", num_labels=3)
    with pytest.raises(ModelUnavailable, match="several labels"):
        load_reranker(folder)


def test_pytorch_takes_other_architectures_and_any_model_on_a_gpu(tmp_path, own_cache, monkeypatch):
    bert, other = save_tiny(tmp_path / "bert", "bert"), save_tiny(tmp_path / "other", "mpnet")
    assert isinstance(load_model(bert), OnnxEmbedder)
    assert isinstance(load_model(other), SentenceTransformerEmbedder)
    monkeypatch.setattr(runtimes, "_has_gpu", lambda: True)
    assert isinstance(load_model(bert), SentenceTransformerEmbedder)
