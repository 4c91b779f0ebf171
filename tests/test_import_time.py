"""No input makes an importer take more than linear time. Each check is a ratio of CPU times within one run."""

import json
import os
import random
import time

import pytest
from importing import Read, chatgpt_chat, write

SIZE = int(os.environ.get("FUZZ_SIZE", "4000"))
ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "25")) // 8
PIECES = [
    *("<", "<a|", "<@", ">", " ", "\n", "\ue200", "\ue202", "【", "†", ":::writing{", "}", "?t=xoxe-", "&", "```", "`"),
    *("<system-reminder>", "<palace-memory ", "<command-name>", "*** Update File: ", "\x1b[", "[", '{"id":', '"', "\\"),
    *("# ", "**", "User: ", "AI: ", "Ana: ", "> ", "❯ ", "● ", "A(", "⎿", "─" * 9, "Claude Code v1", "2026-", "a", "/"),
]


def as_transcript(text):
    call = {"type": "tool_use", "name": "apply_patch", "input": {"input": text}}
    result = {"type": "tool_result", "content": text, "is_error": True}
    return [{"type": "user", "message": {"content": content}} for content in (text, [call], [result])]


WRAPPERS = {
    "chatgpt.json": lambda text: [chatgpt_chat("a", text, text)],
    "slack.json": lambda text: [{"type": "message", "ts": "1772445600.1", "text": text}],
    "agent.jsonl": as_transcript,
    "damaged.json": lambda text: f"[{json.dumps(chatgpt_chat('a', 'b'))}, {text}",
    "labelled.md": lambda text: f"# Title\nUser: Hi\nAI: {text}",
    "terminal.txt": lambda text: f"Claude Code v1\n❯ Hi\n● {text}",
    "document.txt": lambda text: text,
}


def seconds(path, content):
    write(path, content)
    start = time.process_time()
    Read(path)
    return time.process_time() - start


def is_linear(path, make):
    """Eight times the input would take 64 times as long if the time were quadratic. Noise gets three tries."""
    return any(seconds(path, make(8 * SIZE)) < 24 * seconds(path, make(SIZE)) + 0.02 for _ in range(3))


@pytest.mark.parametrize("name", WRAPPERS)
def test_repeated_markup(tmp_path, name):
    chance = random.Random(name)
    units = ["".join(chance.choices(PIECES, k=chance.randint(1, 4))) for _ in range(ROUNDS)]
    for unit in (*PIECES, *units):
        assert is_linear(tmp_path / name, lambda size, u=unit: WRAPPERS[name](u * (size // len(u)))), repr(unit)


def test_a_long_chain_of_messages(tmp_path):
    assert is_linear(tmp_path / "a.json", lambda size: [chatgpt_chat("a", *["Hi"] * (size // 8))])
