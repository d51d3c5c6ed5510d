"""Have a model draw facts from what was said. Nothing here touches a memory file."""
