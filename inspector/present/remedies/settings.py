"""The settings that we name. A client's were each tried on the real one; docs/remedies.md has the versions."""

# Anthropic's API.
BREAKPOINT = '{"cache_control": {"type": "ephemeral"}}'
HOUR_BREAKPOINT = '{"cache_control": {"type": "ephemeral", "ttl": "1h"}}'

# Claude Code. Sub-agents and the call that writes a summary have a cache lifetime of their own.
HOUR_CACHE = '{"promptCacheTtl": "1h", "subagentPromptCacheTtl": "1h"}'
FIVE_MINUTE_CACHE = '{"promptCacheTtl": "5m", "subagentPromptCacheTtl": "5m"}'
COMPACTION_WINDOW = '{"autoCompactWindow": $window}'
NO_BILLING_HEADER = '{"env": {"CLAUDE_CODE_ATTRIBUTION_HEADER": "0"}}'
NO_TOOL_SEARCH = '{"env": {"ENABLE_TOOL_SEARCH": "false"}}'
SHELL_OUTPUT_LIMIT = '{"bashOutputMaxChars": $characters}'
MCP_OUTPUT_LIMIT = '{"env": {"MAX_MCP_OUTPUT_TOKENS": "$limit"}}'

# Codex.
COMPACTION_LIMIT = "model_auto_compact_token_limit = $trigger"
TOOL_OUTPUT_LIMIT = "tool_output_token_limit = $limit"

# Gemini CLI. Its threshold is a share of the window.
COMPRESSION_THRESHOLD = '{"model": {"compressionThreshold": $share}}'
GEMINI_OUTPUT_LIMIT = '{"tools": {"truncateToolOutputThreshold": $characters}}'

# opencode.
OPENCODE_OUTPUT_LIMIT = '{"tool_output": {"max_bytes": $characters}}'

# pi.
PI_HOUR_CACHE = "export PI_CACHE_RETENTION=long"
PI_FIVE_MINUTE_CACHE = "unset PI_CACHE_RETENTION"
