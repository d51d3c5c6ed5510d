"""Recall for a chat's next turn: what the chat asks, and what it holds already."""
