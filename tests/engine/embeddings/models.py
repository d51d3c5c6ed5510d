"""Real models, and folders made from them."""

import os
import shutil

from quoth.engine.embeddings.model_files import ModelFiles
from tests.support import outside

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
E5 = "intfloat/e5-small-v2"


def loaded(shelf, name):
    return shelf[name].get(wait=True) or outside.missing(shelf[name].error)


def downloaded(name):
    try:
        files = ModelFiles(name, publisher="")
        files.weights()
    except Exception as error:
        outside.missing(f"{name} could not be downloaded: {error}")
    return files.folder


def copy_of(name, folder):
    """Its JSON files can be edited. The rest are links."""

    def copy(source, target):
        return (shutil.copyfile if source.endswith(".json") else os.symlink)(source, target)

    shutil.copytree(downloaded(name), folder, copy_function=copy, dirs_exist_ok=True)
    return folder
