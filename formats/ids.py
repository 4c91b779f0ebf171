"""Ids made from content, so that they are the same on every machine and in every order of mining."""

from hashlib import blake2b


def digest(*parts: object, size: int = 8) -> str:
    """A hash of the parts' text, as `2 * size` hex digits."""
    return blake2b("\x1f".join(map(str, parts)).encode("utf-8", "surrogatepass"), digest_size=size).hexdigest()


def make_id(prefix: str, *parts: object) -> str:
    """An id that users see: `d` for a drawer, `c` for a closet, `e` for an event."""
    return prefix + digest(*parts, size=7)
