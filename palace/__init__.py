"""Long-term memory for AI assistants. The names in `__all__` are the whole Python API; see docs/python.md."""

__version__ = "1.0.0"
__all__ = ["Closet", "Drawer", "Fact", "Failure", "Graph", "Hit", "MineReport", "Palace", "PalaceError", "__version__"]

TYPE_CHECKING = False  # not from typing: hooks import this package, and count milliseconds
if TYPE_CHECKING:
    from palace.api import Palace
    from palace.formats.errors import PalaceError
    from palace.formats.fact import Fact
    from palace.formats.records import Failure
    from palace.formats.store.closets import Closet
    from palace.formats.store.drawers import Drawer
    from palace.pipeline.facts.graph import Graph
    from palace.pipeline.record.report import MineReport
    from palace.wakeup.search.searcher import Hit
else:
    _HOMES = {
        "Closet": "formats.store.closets",
        "Drawer": "formats.store.drawers",
        "Fact": "formats.fact",
        "Failure": "formats.records",
        "Graph": "pipeline.facts.graph",
        "Hit": "wakeup.search.searcher",
        "MineReport": "pipeline.record.report",
        "Palace": "api",
        "PalaceError": "formats.errors",
    }

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'palace' has no attribute {name!r}")
        from importlib import import_module

        return getattr(import_module(f"palace.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
