"""The Django app around the engine. Importing it, as the engine's users do, loads nothing."""
