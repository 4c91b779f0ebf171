"""Which claims of a chat are kept for its closets: those that tell most per token, within an allowance."""

import re
from functools import lru_cache

from palace.formats.chat import Chat
from palace.formats.repeats import WHOLLY, Content, content_of, repeats
from palace.formats.words import content_words, zipf
from palace.pipeline.extract.claim import Claim
from palace.pipeline.extract.voice import LONG_MESSAGE

LEAST_PLAIN = 0.65
"""Below this, a claim is too likely to be a fragment or chatter to keep, even when there is room."""

_LEAST_IF_CAREFUL, _LEAST_IF_EXACT = 0.45, 0.2
"""Less will do for a sentence in the first person that is typed with its capital; less yet with a name or figure."""

_CAREFUL = re.compile(r"(?:I|My|We|Our|[A-Z][^,]{2,40}, (?:I|we|my))\b.{15}")
_EXACT = re.compile(r"\d| [A-Z][a-z]|\b(?:two|three|four|five|six|seven|eight|nine|ten|twelve|twenty)\b")

_SHARE_OF_SPEECH = 0.215
_SHARE_OF_REPLIES = 0.018
"""A long reply shows that the chat mattered, so it makes more room for what the user said in it."""

_ANY_CHAT = 100
"""The tokens that even a short chat may take."""

_ADVICE = 140
"""The tokens that advice may take in a chat that tells nothing of its user. Each token that does takes two away."""

_OVERHEAD = 8
"""Tokens charged for each choice, so that a whole thought beats a scrap."""

_EVERYDAY = 5.3
_LATEST_COMPARED = 60


def choose(chat: Chat, said: list[Claim]) -> tuple[list[Claim], float]:
    """`said`, with a weight on those that are kept; and the tokens that are left for the assistant's advice."""
    own, replies = _sizes(chat)
    allowance, spent = max(_ANY_CHAT, _SHARE_OF_SPEECH * own + _SHARE_OF_REPLIES * replies), 0.0
    heard: dict[str, list[Content]] = {}
    chosen = list(said)
    likely = [at for at, claim in enumerate(said) if claim.plain >= _least_plain(claim.text)]
    for at in sorted(likely, key=lambda at: -_yield(said[at])):
        claim, content = said[at], content_of(said[at].text)
        earlier = heard.setdefault(chat.turns[claim.turn].speaker, [])
        if spent < allowance and not any(repeats(content, other, WHOLLY) for other in earlier[-_LATEST_COMPARED:]):
            spent += _cost(claim.text)
            earlier.append(content)
            chosen[at] = claim._replace(weight=(claim.plain + 2 * claim.lasting) / 3)
    return chosen, max(_ADVICE, _SHARE_OF_REPLIES * replies) - 2 * spent if replies else 0


def _least_plain(text: str) -> float:
    if not _CAREFUL.match(text):
        return LEAST_PLAIN
    return _LEAST_IF_EXACT if _EXACT.search(text) else _LEAST_IF_CAREFUL


def _yield(claim: Claim) -> float:
    told = sum(map(information, set(content_words(claim.text))))
    return float(claim.plain * told**0.85 / (_cost(claim.text) + _OVERHEAD))


@lru_cache(maxsize=1 << 16)
def information(word: str) -> float:
    """How much a content word tells: from 0.2 for an everyday one to 1.5 for a rare one or a number."""
    return 1.5 if word[0].isdigit() else min(1.5, max(0.2, (6 - zipf(word)) / 2))


def telling_words(text: str) -> list[str]:
    """A statement's keywords, rarest first. Everyday words count only where there are no others."""
    ranked = sorted(dict.fromkeys(word for word in content_words(text) if word[0].isalpha()), key=zipf)
    return [word for word in ranked if zipf(word) < _EVERYDAY] or ranked


def _cost(text: str) -> float:
    """An estimate in tokens, which is several times quicker than a count."""
    return 1.5 + (len(text) / 4.6 if text.isascii() else len(text.encode("utf-8", "replace")) / 4)


def _sizes(chat: Chat) -> tuple[float, float]:
    """The tokens that people typed, and those of the assistant's replies."""
    own = replies = 0.0
    for cut in chat.drawers:
        density = cut.tokens / max(1, sum([end - start for _, start, end in cut.spans]))
        for index, start, end in cut.spans:
            turn = chat.turns[index]
            if turn.role == "assistant":
                replies += density * (end - start)
            elif turn.role in ("user", "person") and turn.kind == "speech":
                own += density * min(end - start, max(0, LONG_MESSAGE - start))
    return own, replies
