"""Cutting a conversation into drawers. The result depends on its messages alone."""

from collections.abc import Collection, Iterator, Sequence

from palace.formats.chat import Chat, Cut, Span, Trashed
from palace.formats.ids import make_id
from palace.formats.store.drawers import join_parts, label
from palace.formats.tokens import count_tokens

DRAWER_TOKENS = 400
_ROOM_FOR_AN_EXCHANGE = 150
"""A user's turn opens a new drawer when less than this is left, so that a question stays with its answer."""

_PIECE_CHARACTERS = 500
_PIECE_TOKENS = 160
_WHOLE_CHARACTERS = 1500
_BREAKS = ("\n\n", "\n", "。", ". ", "！", "？", "? ", "! ", "；", "，", ", ", " ")


def cut_drawers(chat: Chat, topic_starts: Collection[int], trashed: Trashed) -> list[Cut]:
    """Drawers of at most about `DRAWER_TOKENS`. A message that fits in one is never split."""
    groups: list[tuple[int, list[tuple[Span, int]]]] = []
    topic = used = 0
    for index, turn in enumerate(chat.turns):
        pieces = [(Span(index, start, end), tokens) for start, end, tokens in _pieces(turn.text)]
        size = sum(tokens for _, tokens in pieces)
        opens_topic = index > 0 and index in topic_starts
        topic += opens_topic
        needed = size if size <= DRAWER_TOKENS else 0
        if turn.role == "user":
            needed = max(needed, _ROOM_FOR_AN_EXCHANGE)
        if not groups or opens_topic or used + needed > DRAWER_TOKENS:
            groups.append((topic, []))
            used = 0
        for span, tokens in pieces:
            if used + tokens > DRAWER_TOKENS:
                groups.append((topic, []))
                used = 0
            used += tokens
            if ranges := trashed.get((turn.key, turn.version)):
                rests = _outside(span, ranges, turn.text)
                groups[-1][1].extend((rest, count_tokens(turn.text[rest.start : rest.end])) for rest in rests)
            else:
                groups[-1][1].append((span, tokens))
        used += 3  # the next speaker's label
    return [_drawer(chat, topic, pieces) for topic, pieces in groups if pieces]


def _outside(span: Span, ranges: Sequence[tuple[int, int]], text: str) -> Iterator[Span]:
    """What the trash leaves of a piece. Once a text has changed, a range may end inside one."""
    at = span.start
    for start, end in (*sorted(ranges), (span.end, span.end)):
        rest = Span(span.turn, at, min(start, span.end))
        if rest == span or text[rest.start : rest.end].strip():
            yield rest
        at = max(at, end)


def _pieces(text: str) -> Iterator[tuple[int, int, int]]:
    """The start, end and tokens of the parts between which a drawer may end."""
    if len(text) <= _WHOLE_CHARACTERS and (tokens := count_tokens(text)) <= DRAWER_TOKENS:
        if text:
            yield 0, len(text), tokens
        return
    start, reach = 0, _PIECE_CHARACTERS
    while start < len(text):
        end = _break_before(text, start, start + reach)
        tokens = count_tokens(text[start:end])
        if tokens > _PIECE_TOKENS and reach > 16:
            reach = max(16, (end - start) * _PIECE_TOKENS * 3 // (4 * tokens))  # dense text, such as Chinese
            continue
        yield start, end, tokens
        start, reach = end, min(_PIECE_CHARACTERS, reach + reach // 8)


def _break_before(text: str, start: int, limit: int) -> int:
    if limit >= len(text):
        return len(text)
    for mark in _BREAKS:
        found = text.rfind(mark, start + (limit - start) // 4, limit)
        if found >= 0:
            return found + len(mark)
    return limit


def _drawer(chat: Chat, topic: int, pieces: list[tuple[Span, int]]) -> Cut:
    spans: list[Span] = []
    for span, _ in pieces:
        if spans and (spans[-1].turn, spans[-1].end) == (span.turn, span.start):
            spans[-1] = Span(span.turn, spans[-1].start, span.end)
        else:
            spans.append(span)
    parts = [(chat.turns[turn], start, end) for turn, start, end in spans]
    return Cut(
        id=make_id("d", *(f"{turn.key}.{turn.version}.{turn.speaker}.{start}.{end}" for turn, start, end in parts)),
        topic=topic,
        spans=spans,
        text=join_parts((label(t.speaker, t.kind, t.name), t.text, start, end) for t, start, end in parts),
        tokens=sum(tokens for _, tokens in pieces),
    )
