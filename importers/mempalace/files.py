"""Where a MemPalace palace keeps its files."""

from palace.importers.common.tree import File, Folder

DRAWERS, GRAPH, IDENTITY = "chroma.sqlite3", "knowledge_graph.sqlite3", "identity.txt"


def is_palace(folder: Folder) -> bool:
    return DRAWERS in folder.files or GRAPH in folder.files or folder.name == ".mempalace"


def palace_files(folder: Folder) -> list[File]:
    """The files of the palace that this folder is part of, which may be spread over two folders of a home."""
    above = folder.parent
    top = above if above and folder.name == "palace" else folder
    folders = [folder, top]
    home = top.parent if top.name == ".mempalace" else None
    if top.name == "mempalace" and top.parent and top.parent.name == ".config":
        home = top.parent.parent
    for path in (".mempalace", ".mempalace/palace", ".config/mempalace", ".config/mempalace/palace"):
        inner = home
        for name in path.split("/"):
            inner = inner.folders.get(name) if inner else None
        folders += [inner] if inner else []
    folders += [folder.folders["palace"]] if "palace" in folder.folders else []
    found = {
        f.files[name].location: f.files[name] for name in (DRAWERS, GRAPH, IDENTITY) for f in folders if name in f.files
    }
    return list(found.values())


def palace_fingerprint(file: File) -> str:
    log = file.folder.files.get(f"{file.name}-wal")
    return f"{file.fingerprint} {log.fingerprint}" if log else file.fingerprint
