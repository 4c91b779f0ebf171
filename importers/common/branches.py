"""Chats stored as trees, in which an edit or a retry adds a sibling."""

from collections.abc import Iterator, Mapping


def walk_tree(parents: Mapping[str, str]) -> Iterator[tuple[str, str | None]]:
    """Each node after its parent. One whose parent is missing, or that closes a loop, is a root."""
    done: set[str] = set()
    for node in parents:
        chain = []
        while node in parents and node not in done:
            done.add(node)
            chain.append(node)
            node = parents[node]
        above = node if node in parents and node not in chain else None
        for below in reversed(chain):
            yield below, above
            above = below


def live_nodes(parents: Mapping[str, str], times: Mapping[str, float], current: str) -> set[str]:
    """The branch on screen: the path up from `current`, or else from the newest leaf.

    Where a missing node breaks that path, nothing says that the other pieces were abandoned, so each keeps its
    newest branch.
    """
    if len(path := _path_up(parents, current, set())) == len(parents):
        return path
    inner = set(parents.values())
    top: dict[str, str] = {}
    rank: dict[str, tuple[bool, bool, float, int]] = {}
    for position, (node, above) in enumerate(walk_tree(parents)):
        top[node] = top[above] if above is not None else parents[node]
        time = times.get(node) or (rank[above][2] if above is not None else 0.0)
        rank[node] = (node == current, node not in inner, time, position)
    ends = {top[node]: node for node in sorted(rank, key=rank.__getitem__)}
    live: set[str] = set()
    for node in ends.values():
        _path_up(parents, node, live)
    return live


def _path_up(parents: Mapping[str, str], node: str, path: set[str]) -> set[str]:
    """`path`, with the node and those above it added."""
    while node in parents and node not in path:
        path.add(node)
        node = parents[node]
    return path
