"""`mcp`."""

import typer

from palace.cli.options import palace_folder

app = typer.Typer()


@app.command("mcp")
def mcp(ctx: typer.Context) -> None:
    """Serve the palace to an assistant, as MCP on stdin and stdout.

    Example: codex mcp add palace -- palace mcp
    """
    from palace.mcp.server import serve  # deferred: `palace --help` must not load the SDK

    serve(palace_folder(ctx))
