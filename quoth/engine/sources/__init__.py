"""Keep folders of documents in step."""
