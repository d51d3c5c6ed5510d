"""Fit the classifiers of quoth/engine/statements to the model-labelled sentences here."""
