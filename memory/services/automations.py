"""The work that changes a project's memory by itself: watch it, pause it and stop it."""

from quoth.engine.served import ServedMemory

from .projects.files import delegate

listed = delegate("admin", ServedMemory.automations)
get = delegate("admin", ServedMemory.automation)
pause = delegate("admin", ServedMemory.pause_automation)
resume = delegate("admin", ServedMemory.resume_automation)
stop = delegate("admin", ServedMemory.stop_automation)
receipts = delegate("admin", ServedMemory.run_receipts)
receipt = delegate("admin", ServedMemory.run_receipt)
