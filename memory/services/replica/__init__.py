"""A copy of every file in another store, kept up by Litestream."""
