"""Back up and restore a whole data folder."""
