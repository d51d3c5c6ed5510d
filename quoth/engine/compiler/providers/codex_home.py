"""A home for one call of Codex, which shares nothing with the operator's but the sign-in.

No option keeps out the operator's `AGENTS.md`. And Codex passes over a setting in its file that it
no longer knows, where it exits on one given as an option.
"""

import os
from pathlib import Path
from typing import Any

from quoth.types.common.validation import to_json

from ..answers import Request
from ..tasks import CompilerError

_CONFIG = """
approval_policy = "never"
web_search = "disabled"
project_doc_max_bytes = 0
model_instructions_file = "instructions.md"
include_environment_context = false
include_permissions_instructions = false
agents.enabled = false
analytics.enabled = false
skills.include_instructions = false
skills.bundled.enabled = false
tools.experimental_request_user_input.enabled = false
tools.update_plan.enabled = false

[features]
apps = false
code_mode_host = false
goals = false
hooks = false
image_generation = false
memories = false
multi_agent = false
plugins = false
shell_snapshot = false
shell_tool = false
sleep_tool = false
unified_exec = false
view_image = false
"""
_NO_TOOLS: dict[str, Any] = {
    "tool_mode": None,
    "shell_type": "disabled",
    "apply_patch_tool_type": None,
    "multi_agent_version": None,
    "supports_search_tool": False,
    "experimental_supported_tools": [],
}


def furnish(home: Path, request: Request) -> None:
    own = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex").absolute()
    try:
        (home / "auth.json").symlink_to(own / "auth.json")  # A copy would lose a renewed token.
    except OSError as error:
        raise CompilerError(
            f"Codex's sign-in cannot be linked: {error.strerror}.", "wait"
        ) from None
    (home / "config.toml").write_text(_CONFIG)
    (home / "instructions.md").write_text(request.instructions, "utf-8")
    (home / "schema.json").write_text(to_json(request.schema), "utf-8")


def take_tools_away(home: Path, models: list[dict[str, Any]]) -> None:
    """Codex's list of models gives each some tools that no setting turns off, such as `exec`."""
    catalog = {"models": [model | _NO_TOOLS for model in models]}
    (home / "models.json").write_text(to_json(catalog), "utf-8")
    (home / "config.toml").write_text(f'model_catalog_json = "models.json"{_CONFIG}')
