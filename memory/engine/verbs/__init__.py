"""`Memory`'s methods, a file for each subject. Each checks its input and runs a transaction."""
