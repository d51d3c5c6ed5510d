"""Snowball's stemmers, which must not be shared between threads."""

import threading

import Stemmer

_stemmers = threading.local()


def snowball(algorithm: str, word: str) -> str:
    stemmers = vars(_stemmers)
    if algorithm not in stemmers:
        stemmers[algorithm] = Stemmer.Stemmer(algorithm, 0)  # A cache would outlive an erasure.
    stem: str = stemmers[algorithm].stemWord(word)
    return stem
