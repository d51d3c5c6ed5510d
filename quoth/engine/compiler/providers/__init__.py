"""The ways to call a model. Nothing here touches a memory file."""
