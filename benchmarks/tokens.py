"""How far Quoth's token estimate is from real tokenizers.

    python -m benchmarks.tokens locomo10.json

OpenAI's encodings are included when the `tiktoken` package is installed.
"""

import argparse
import gettext
import importlib
import importlib.util
import inspect
import json
import tempfile
from collections.abc import Callable
from pathlib import Path

import django
import numpy as np
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from quoth.engine.memory import Memory
from quoth.engine.text.tokens import count_tokens

from . import datasets
from .tables import print_heading, print_row

HUB_TOKENIZERS = {"GPT-2": "openai-community/gpt2", "XLM-R": "FacebookAI/xlm-roberta-base"}
LANGUAGES = {
    "zh_Hans": "Chinese",
    "ja": "Japanese",
    "ko": "Korean",
    "de": "German",
    "ru": "Russian",
}
SAMPLE_TOKENS = 400
MOST_SAMPLES = 100

Counter = Callable[[str], int]


def counters() -> dict[str, Counter]:
    found = {}
    if importlib.util.find_spec("tiktoken"):
        found = {name: _tiktoken(name) for name in ("o200k_base", "cl100k_base")}
    return found | {name: _from_hub(repository) for name, repository in HUB_TOKENIZERS.items()}


def samples(locomo: str) -> dict[str, list[str]]:
    """Code is from Python's own library, and other languages from Django's translations."""
    corpus = datasets.load(locomo).corpora[0]
    code = "".join(inspect.getsource(module) for module in (json.decoder, argparse, tempfile))
    with (
        tempfile.TemporaryDirectory() as folder,
        Memory(Path(folder) / "memory.db", embedding_model="none") as memory,
    ):
        memory.remember_many(corpus.records)
        contexts = [memory.recall(question.text).context for question in corpus.questions]
    return {
        "Whole contexts, English chat": [context for context in contexts if context],
        "English chat": _gathered([record["text"] for record in corpus.records]),
        "Python": _gathered(code.splitlines()),
        **{name: _gathered(_translations(locale)) for locale, name in LANGUAGES.items()},
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.tokens")
    parser.add_argument("locomo", help="the LoCoMo file, for English chat")
    texts, real = samples(parser.parse_args().locomo), counters()
    print("Real tokens for each estimated one: the mean, and the most in any sample.")
    print_heading("Text", "Samples", *real)
    for name, group in texts.items():
        group = group[:MOST_SAMPLES]
        ratios = [[count(text) / count_tokens(text) for text in group] for count in real.values()]
        cells = [f"{np.mean(each):.2f} ({max(each):.2f})" for each in ratios]
        print_row(name, len(group), *cells)


def _tiktoken(name: str) -> Counter:
    encoding = importlib.import_module("tiktoken").get_encoding(name)
    return lambda text: len(encoding.encode_ordinary(text))


def _from_hub(repository: str) -> Counter:
    tokenizer = Tokenizer.from_file(hf_hub_download(repository, "tokenizer.json"))
    return lambda text: len(tokenizer.encode(text, add_special_tokens=False).ids)


def _translations(locale: str) -> list[str]:
    """Whole sentences with no placeholders or markup."""
    lines: list[str] = []
    for path in sorted(Path(django.__file__).parent.glob(f"**/locale/{locale}/*/django.mo")):
        with path.open("rb") as file:
            catalog = vars(gettext.GNUTranslations(file))["_catalog"]
        lines += [text for english, text in catalog.items() if len(english) > 30]
    return [line for line in lines if not set(line) & set("%{<")]


def _gathered(lines: list[str]) -> list[str]:
    """The lines, joined into samples of about the same size."""
    gathered = [""]
    for line in lines:
        gathered[-1] += f"{line}\n"
        if count_tokens(gathered[-1]) >= SAMPLE_TOKENS:
            gathered.append("")
    return gathered[:-1]


if __name__ == "__main__":
    main()
