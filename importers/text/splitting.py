"""Cutting a file of concatenated transcripts into one file each."""

from dataclasses import dataclass
from pathlib import Path

from palace.formats.files import write_atomically
from palace.formats.records import Failure
from palace.importers.common.decoding import read_text
from palace.importers.common.limits import BadInput
from palace.importers.common.names import PROSE_SUFFIXES
from palace.importers.common.outcomes import explain
from palace.importers.common.tree import disk_file, disk_folder
from palace.importers.text.files import read_piece, split_sessions


@dataclass(frozen=True, slots=True)
class Session:
    source: Path
    path: Path
    title: str
    messages: int


def split_path(path: Path, folder: Path | None = None, *, dry_run: bool = False) -> tuple[list[Session], list[Failure]]:
    """Split a file, or each text file in a folder, into `folder` or else beside it. Nothing is overwritten."""
    files = [path]
    if path.is_dir():
        files = sorted(file for file in path.iterdir() if file.suffix.lower() in (*PROSE_SUFFIXES, ".log"))
        if not files:
            return [], [Failure(str(path), "nothing to split; expected .txt or .md transcripts")]
    parts, failures = [], []
    for file in files:
        try:
            parts += _split_file(file, folder or file.parent, dry_run)
        except (BadInput, OSError) as error:
            failures.append(Failure(str(file), explain(error)))
    return parts, failures


def _split_file(path: Path, folder: Path, dry_run: bool) -> list[Session]:
    status = path.stat()
    text = read_text(disk_file(str(path), status, disk_folder(path.parent))) if path.is_file() else None
    if text is None:
        raise BadInput("it is not a text file")
    pieces = split_sessions(text)
    if len(pieces) < 2:
        return []
    targets = {folder / f"{path.stem}-{n:03d}{path.suffix}": piece for n, piece in enumerate(pieces, 1)}
    for target, piece in targets.items():
        if target.exists() and not piece.encode().startswith(target.read_bytes() or b"\0"):
            raise BadInput(f"{target} exists and holds something else; move it, or give another --output-dir")
    parts = []
    for target, piece in targets.items():
        if not dry_run:
            folder.mkdir(parents=True, exist_ok=True)
            write_atomically(target, piece)
        conversation = read_piece(piece, str(target))
        parts.append(Session(path, target, conversation.title, len(conversation.messages)))
    return parts
