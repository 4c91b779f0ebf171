"""`mcp`."""

import os

import typer

from palace.cli.options import palace_folder

app = typer.Typer()


@app.command("mcp")
def mcp(ctx: typer.Context) -> None:
    """Serve the palace to an assistant, as MCP on stdin and stdout.

    Example: codex mcp add palace -- palace mcp
    """
    from palace.mcp.server import build_server  # deferred: `palace --help` must not load the SDK

    build_server(palace_folder(ctx), os.environ.get("CLAUDE_PROJECT_DIR", "")).run()
