"""Memory for agent frameworks. `agent_memory` has the behaviour, and an adapter only translates."""
