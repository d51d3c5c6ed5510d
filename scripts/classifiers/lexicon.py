"""Common English words, each with its vector under the default model."""

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from quoth.engine.embeddings.embedders import DEFAULT_MODEL, Embedder
from quoth.engine.statements.classifier import Floats

MOST_WORDS = 12_000


def common_words(default: Embedder) -> dict[str, Floats]:
    """The model's vocabulary is in order of frequency."""
    numbers = Tokenizer.from_file(hf_hub_download(DEFAULT_MODEL, "tokenizer.json")).get_vocab()
    words = [
        word
        for word in sorted(numbers, key=numbers.__getitem__)
        if word.isascii() and word.isalpha()
    ]
    words = words[:MOST_WORDS]
    return dict(zip(words, default.embed_passages(words), strict=True))
