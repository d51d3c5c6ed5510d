"""Keep only those of a model's claims that the messages bear out."""
