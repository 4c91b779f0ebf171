"""The list of tools. To add one, write a method with a docstring and offer it here.

A client asks for this list as it starts, so the tools' modules leave what is slow to load until a tool is called.
"""

import sqlite3
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from palace.formats.errors import PalaceError
from palace.formats.text import printable
from palace.mcp.browsing import Browsing
from palace.mcp.connection import Connection
from palace.mcp.finding import SearchTools
from palace.mcp.keeping import Keeping
from palace.mcp.knowledge import Knowledge
from palace.mcp.refining import Refining, refine
from palace.mcp.results import brief

_READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
_ADDS = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)
_REMOVES = ToolAnnotations(read_only_hint=False, destructive_hint=True, open_world_hint=False)


def add_tools(server: MCPServer[Any], palace: Path, project: str) -> None:
    connection = Connection(palace)
    browse, find, graph = Browsing(connection), SearchTools(connection), Knowledge(connection)
    keep = Keeping(connection, project)

    def offer(annotations: ToolAnnotations, *tools: Callable[..., str]) -> None:
        for tool in tools:
            server.add_tool(_guarded(tool, connection), annotations=annotations, structured_output=False)

    offer(_READS, find.wake_up, find.search, find.recall, find.get_drawer, find.check_duplicate)
    offer(_READS, browse.status, browse.list_wings, browse.list_rooms, browse.get_taxonomy, browse.get_aaak_spec)
    offer(_READS, browse.traverse, browse.find_tunnels, browse.graph_stats)
    offer(_READS, graph.kg_query, graph.kg_timeline, graph.kg_stats, keep.list_agents, keep.diary_read)
    offer(_ADDS, keep.add_drawer, keep.diary_write, keep.working_memory, graph.kg_add)
    offer(_REMOVES, keep.delete_drawer, graph.kg_invalidate, graph.remember)
    refining = Refining(connection)
    offer(_READS, refining.refine_dossier)
    offer(_REMOVES, refining.refine_apply)
    server.prompt()(refine)


def _guarded(tool: Callable[..., str], connection: Connection) -> Callable[..., str]:
    """Tools run on worker threads, so they take turns. Only a ToolError's message reaches the client."""

    @wraps(tool)
    def run(**arguments: Any) -> str:
        try:
            with connection.turn():
                return printable(tool(**arguments))
        except (PalaceError, OSError) as error:
            raise ToolError(brief(str(error))) from error
        except sqlite3.DatabaseError as error:
            raise ToolError(f"palace.db: {error}. If this lasts, `palace doctor` gives the remedy.") from error

    return run
