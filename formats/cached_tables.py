"""Tables that a library is slow to give, kept in the user's cache folder."""

from collections.abc import Callable
from contextlib import suppress

from palace.formats.files import write_atomically
from palace.formats.home import download_folder


def cached_table(name: str, make: Callable[[], dict[str, str]]) -> dict[str, str]:
    """What `make` gives, which must hold no tab. Change the `name` when that changes."""
    path = download_folder() / f"{name}.tsv"
    with suppress(OSError, ValueError):
        cells = path.read_text(encoding="utf-8").split("\t")
        return dict(zip(cells[::2], cells[1::2], strict=True))
    table = make()
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, "\t".join(cell for entry in table.items() for cell in entry))
    return table
