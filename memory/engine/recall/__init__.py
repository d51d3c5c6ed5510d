"""From a question to a packed context: the index, the ranker and the packer."""
