"""How each client names its hook events. Handlers know them by Claude Code's names.

A client's name is also the source under which its transcripts are mined.
"""

CLAUDE_CODE = "claude-code"

EVENTS = {
    CLAUDE_CODE: {
        "SessionStart": "SessionStart",
        "UserPromptSubmit": "UserPromptSubmit",
        "PostToolUse": "PostToolUse",
        "PostToolUseFailure": "PostToolUseFailure",
        "Stop": "Stop",
        "PreCompact": "PreCompact",
        "SessionEnd": "SessionEnd",
    },
    "codex": {
        "SessionStart": "SessionStart",
        "UserPromptSubmit": "UserPromptSubmit",
        "PostToolUse": "PostToolUse",
        "Stop": "Stop",
        "PreCompact": "PreCompact",
        "SessionEnd": "SessionEnd",
    },
    # Gemini CLI fires PreCompress before every request, so it says nothing about compaction.
    "gemini": {
        "SessionStart": "SessionStart",
        "BeforeAgent": "UserPromptSubmit",
        "AfterTool": "PostToolUse",
        "AfterAgent": "Stop",
        "SessionEnd": "SessionEnd",
    },
    # Cursor's `stop` does not carry the reply, and `afterAgentResponse` does.
    "cursor": {
        "sessionStart": "SessionStart",
        "beforeSubmitPrompt": "UserPromptSubmit",
        "postToolUse": "PostToolUse",
        "postToolUseFailure": "PostToolUseFailure",
        "afterAgentResponse": "Stop",
        "preCompact": "PreCompact",
        "sessionEnd": "SessionEnd",
    },
}
EVENTS["dsh"] = EVENTS[CLAUDE_CODE]  # Our own plugin for dsh speaks as Claude Code does.

STARTS_AT_PROMPT = ("gemini",)
"""These get the start of a chat with its first prompt.

Gemini CLI puts SessionStart's text in front of that prompt, and on resuming drops the whole message as its own.
"""
