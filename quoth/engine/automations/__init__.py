"""The work that changes memory by itself: its switches, budgets and receipts."""
