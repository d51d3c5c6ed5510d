"""The half of document sources that runs beside the files."""
