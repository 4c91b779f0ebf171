"""Holding one chat with each client, without a terminal."""

import json

import pytest
from clients.run import runs_dsh
from clients.scripted import Call

CLIENTS = ("claude-code", "codex", "gemini", "dsh")
_COMMANDS = {
    "claude-code": ["claude", "-p", "--permission-mode", "manual", "--allowedTools", "Bash,Read,Write"],
    # A person trusts the hooks once, in Codex's terminal interface. This is its flag for runs that have none.
    "codex": ["codex", "exec", "--dangerously-bypass-hook-trust", "--sandbox", "workspace-write"],
    "gemini": ["gemini", "--model", "gemini-2.5-flash", "--yolo"],
    "dsh": ["dsh", "--profile", "headless"],
}
_RESUME = {"claude-code": ["--continue"], "codex": ["resume", "--last"], "gemini": ["--resume", "latest"]}


def chat(machine, client, prompt, *replies, resume=False):
    """The requests that the client sent to the model, which gave these replies."""
    if client == "dsh" and not runs_dsh():
        pytest.skip("dsh needs Node 22")
    model = machine.model
    model.replies, model.requests = list(replies), []
    command = _COMMANDS[client] + (_RESUME[client] if resume else [])
    done = machine.run(*command, prompt) if client == "dsh" else machine.run(*command, stdin=prompt)
    assert model.requests and not model.replies, done.stdout + done.stderr
    return model.requests


def shell(client, command):
    """The reply by which the model has this client run a command."""
    if client == "codex":
        return Call("exec", f"text(await tools.exec_command({json.dumps({'cmd': command})}))")
    tool = {"claude-code": "Bash", "gemini": "run_shell_command", "dsh": "bash"}[client]
    return Call(tool, {"command": command, "description": "Run it"})


def read(client, path):
    if client == "codex":
        return shell(client, f"sed -n '1,200p' {path.name}")
    return Call({"claude-code": "Read", "gemini": "read_file", "dsh": "read"}[client], {"file_path": str(path)})


def search(client, query):
    if client == "codex":
        return Call("exec", f"text(await tools.mcp__palace__search({json.dumps({'query': query})}))")
    return Call("mcp_palace_search" if client == "gemini" else "mcp__palace__search", {"query": query})
