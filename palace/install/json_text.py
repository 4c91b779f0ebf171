"""Editing JSON, with or without comments, so that every byte outside the change stays as it is."""

import json
import re
from typing import Any

import tree_sitter_json
from tree_sitter import Language, Node, Parser, Query, QueryCursor

_JSON = Language(tree_sitter_json.language())


def load(text: str) -> dict[str, Any]:
    source = bytearray(text.encode())
    for comment in QueryCursor(Query(_JSON, "(comment) @found")).captures(_parse(source)).get("found", []):
        blank = re.sub(rb"[^\n]", b" ", source[comment.start_byte : comment.end_byte])
        source[comment.start_byte : comment.end_byte] = blank
    table = json.loads(source.decode()) if source.strip() else {}
    if not isinstance(table, dict):
        raise ValueError("it should hold a JSON object")
    return table


def rewrite(text: str, table: dict[str, Any]) -> str:
    """`text`, changed one value at a time until it holds `table`."""
    found = re.search(r'\n([ \t]+)"', text)
    while (old := load(text)) != table:
        source = text.encode()
        root = _parse(source)
        if root.has_error:
            raise ValueError("it is not valid JSON")
        if top := _items(root):
            text = _Editor(source, found[1] if found else "  ").step(top[0], old, table).decode()
        else:
            text = f"{text.strip()}\n{{}}\n".lstrip()
    return text


def _parse(source: bytes | bytearray) -> Node:
    """The grammar refuses a plus in an exponent, so it is shown a zero there."""
    return Parser(_JSON).parse(bytes(source).replace(b"e+", b"e0").replace(b"E+", b"E0")).root_node


def _items(container: Node) -> list[Node]:
    return [child for child in container.named_children if child.type != "comment"]


class _Editor:
    def __init__(self, source: bytes, indent: str) -> None:
        self._source, self._indent = source, indent

    def step(self, node: Node, old: Any, new: Any) -> bytes:
        """The source with the first difference between `old`, which is `node`'s value, and `new` put right."""
        items = _items(node)
        if isinstance(old, dict) and isinstance(new, dict):
            pairs = {json.loads(self._text(_items(pair)[0])): pair for pair in items}
            key = next(key for key in {**old, **new} if key not in old or key not in new or old[key] != new[key])
            if key not in old:
                return self._append(node, f"{json.dumps(key)}: ", new[key])
            return self.step(_items(pairs[key])[1], old[key], new[key]) if key in new else self._delete(pairs[key])
        if isinstance(old, list) and isinstance(new, list):
            at = next(at for at in range(len(old) + 1) if old[at : at + 1] != new[at : at + 1])
            if at == len(old):
                return self._append(node, "", new[at])
            if len(new) < len(old) and (at == len(new) or new[at] in old[at + 1 :]):
                return self._delete(items[at])
            return self.step(items[at], old[at], new[at])
        return self._spliced((node.start_byte, node.end_byte, self._dumped(new, self._margin(node))))

    def _append(self, container: Node, label: str, value: Any) -> bytes:
        items, end = _items(container), container.children[-2].end_byte
        if items and b"\n" not in self._text(container):
            return self._spliced((end, end, f", {label}{self._dumped(value, None)}"))
        outer = self._margin(container)
        margin = self._margin(items[-1]) if items else outer + self._indent
        added = f"\n{margin}{label}{self._dumped(value, margin)}"
        if not items:
            return self._spliced((end, container.end_byte - 1, f"{added}\n{outer}"))
        return self._spliced((items[-1].end_byte, items[-1].end_byte, ","), (end, end, added))

    def _delete(self, item: Node) -> bytes:
        siblings = item.parent.children if item.parent else []
        at = siblings.index(item)
        if len(siblings) == 3:
            return self._spliced((siblings[0].end_byte, siblings[2].start_byte, ""))
        commas = [node for node in (*siblings[at:], *reversed(siblings[:at])) if node.type == ","][:1]
        # The line break that ends a comment must stay, unless another follows.
        ends_line = re.match(rb",?[ \t]*\n", self._source[item.end_byte : item.end_byte + 80])
        before = siblings[at - 1]
        start = item.start_byte if self._text(before).startswith(b"//") and not ends_line else before.end_byte
        return self._spliced(*sorted([(start, item.end_byte, ""), *((c.start_byte, c.end_byte, "") for c in commas)]))

    def _spliced(self, *edits: tuple[int, int, str]) -> bytes:
        source = self._source
        for start, end, text in reversed(edits):
            source = source[:start] + text.encode(errors="backslashreplace") + source[end:]
        return source

    def _dumped(self, value: Any, margin: str | None) -> str:
        """With no margin it takes one line."""
        text = json.dumps(value, indent=None if margin is None else self._indent, ensure_ascii=False)
        return text.replace("\n", f"\n{margin}")

    def _margin(self, node: Node) -> str:
        line = self._source[self._source.rfind(b"\n", 0, node.start_byte) + 1 : node.start_byte]
        return line[: len(line) - len(line.lstrip())].decode()

    def _text(self, node: Node) -> bytes:
        return self._source[node.start_byte : node.end_byte]
