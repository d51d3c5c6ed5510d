"""Statements: the sentences in which users say something lasting, and the classifiers for them."""
