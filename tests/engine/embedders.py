import string

import numpy as np


class LetterEmbedder:
    """Counts letters. For tests that need to steer a model, and do not care about meaning."""

    name = "letters"

    def embed_query(self, query):
        counts = np.array([1 + query.count(letter) for letter in string.ascii_lowercase], "f4")
        return counts / np.linalg.norm(counts)

    def embed_passages(self, passages):
        return np.stack([self.embed_query(passage) for passage in passages])
