"""What an assistant put forward: the things that it named, under what they were for, and its plain verdicts."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from palace.formats.aaak import clean
from palace.formats.chat import Chat
from palace.formats.cues import load_cues
from palace.formats.words import content_words, split_words, stop_words, terms
from palace.pipeline.claims.folding import fold
from palace.pipeline.claims.sentences import sentences
from palace.pipeline.claims.shorthand.notes import without_code
from palace.pipeline.claims.shorthand.phrasing import Phrasing, phrasing_of
from palace.pipeline.claims.shorthand.writing import shorten

_ITEM = re.compile(r"\n(?P<mark>\d{1,2}[.)、] ?|[-*•] )[ *]{0,4}(?P<head>[^\n:：*(（]{2,90}+)(?P<rest>[^\n]{0,60})")
_DASH = re.compile(r" [-–—] | ?[–—]+| by (?=[A-Z])")
_HEADING = re.compile(r"[#* ]*([^\n*#:：.!?。]{3,40})[:：*]+")
_BETWEEN_NAMES = re.compile(r'[,"”*]+ (?:and |or )?(?:the )?["“*]*| (?:and|or) (?:the )?["“*]*')
_AMOUNT = re.compile(r"[\d½¼¾][\d/. -]* [a-z]")
_READ_CHARACTERS = 6000
_TOPIC_WORDS = 8
_ITEM_WORDS = 6
_MOST_ITEMS = 16
_RARE = 1.1
_LEAST_TOPIC = 0.7
_LEAST_WORTH = 0.38


class Advice(NamedTuple):
    turn: int
    offset: int
    topic: str
    """What the things were for; empty for a verdict."""
    things: list[str]
    form: str
    """The key in shorthand.toml that says how it is written."""
    worth: float
    """From 0 to 1."""
    phrasing: Phrasing

    def written(self, things: list[str]) -> str:
        listed = self.phrasing.written["comma"].join(things)
        return clean(self.phrasing.written[self.form].format(topic=self.topic, text=listed) if self.topic else listed)


class _Cues(NamedTuple):
    introduced: re.Pattern[str]
    requested: re.Pattern[str]
    cut: re.Pattern[str]
    wanted: re.Pattern[str]
    step: re.Pattern[str]
    described: re.Pattern[str]
    verdict: re.Pattern[str]
    preamble: re.Pattern[str]
    refusal: re.Pattern[str]
    warning: re.Pattern[str]
    general: re.Pattern[str]
    unfinished: re.Pattern[str]
    leaning: re.Pattern[str]
    aside: re.Pattern[str]
    named: re.Pattern[str]


@cache
def _cues(code: str) -> _Cues:
    table = load_cues("advice")[code]
    name = table["name"]
    names = f'{table["offered"]}["“*]{{0,2}}({name}(?:[,"”*]{{0,3}} (?:and |or )?(?:the )?["“*]{{0,2}}{name}){{0,8}})'
    return _Cues._make(re.compile(names if key == "named" else table[key]) for key in _Cues._fields)


def find_advice(chat: Chat) -> list[Advice]:
    """Best first."""
    found: list[Advice] = []
    request = ""
    for index, text in _in_drawers(chat).items():
        turn = chat.turns[index]
        if turn.kind != "speech":
            continue
        if turn.role == "user":
            request = text.rstrip()[-600:]
        elif turn.role == "assistant" and request:
            found += _of_reply(index, without_code(text[:_READ_CHARACTERS]), request)
    return sorted(found, key=lambda advice: -advice.worth)


def _in_drawers(chat: Chat) -> dict[int, str]:
    """Each turn's text, with any part that is in the trash blanked out."""
    parts: dict[int, list[str]] = {}
    ends: dict[int, int] = {}
    for cut in chat.drawers:
        for index, start, end in cut.spans:
            parts.setdefault(index, []).append(" " * (start - ends.get(index, 0)) + chat.turns[index].text[start:end])
            ends[index] = end
    return {index: "".join(texts) for index, texts in parts.items()}


def _of_reply(index: int, text: str, request: str) -> Iterator[Advice]:
    phrasing = phrasing_of(text[:200])
    cues, asked = _cues(phrasing.code), fold(request)
    wanted = cues.wanted.search(asked) is not None
    if items := _first_list(text)[:_MOST_ITEMS]:
        offset = items[0].start()
        things, worth = _listed(items, cues, phrasing)
        worth *= 1 if wanted else 0.7
        if worth >= _LEAST_WORTH and (topic := _topic(text[max(0, offset - 400) : offset], request, cues, phrasing)):
            yield Advice(index, offset, topic, things, "listed", worth, phrasing)
        return
    offset, things = _named_in_prose(text, asked, cues, phrasing)
    if wanted and len(things) > 1 and (topic := _topic("", request, cues, phrasing)):
        yield Advice(index, offset, topic, things, "mentioned", 0.75, phrasing)
        return
    cue = cues.verdict.search(fold(text))
    if (cue or things) and (sentence := _sentence_at(text, cue.start() if cue else offset, cues, phrasing)):
        yield Advice(index, sentence[0], "", [sentence[1]], "", 0.5 if wanted or cue else _LEAST_WORTH, phrasing)


def _first_list(text: str) -> list[re.Match[str]]:
    """The numbered items if there are some, since bullets then hold their details."""
    items = list(_ITEM.finditer("\n" + text))
    numbered = [item for item in items if item["mark"][0].isdigit()]
    if len(numbered) > 1:
        again = next((n for n, item in enumerate(numbered) if n and item["mark"] == numbered[0]["mark"]), len(numbered))
        return numbered[:again] if again > 1 else numbered
    gap = next(
        (n for n in range(1, len(items)) if text.find("\n\n", items[n - 1].end(), items[n].start()) >= 0), len(items)
    )
    return items[:gap] if gap > 1 else []


def _listed(items: list[re.Match[str]], cues: _Cues, phrasing: Phrasing) -> tuple[list[str], float]:
    """The things that a list names, and how far they are names rather than steps or headings."""
    things, worth = [], 0.0
    for item in items:
        head, *description = _DASH.split(item["head"], 1)
        head = head.strip(" .,。_").replace("\\", "")
        folded = fold(head)
        if not head or "[" in head or head.count(" ") >= _ITEM_WORDS or len(head.encode()) > 54 or _AMOUNT.match(head):
            continue
        if not cues.step.match(folded):
            rest = fold(description[0] if description else item["rest"]).lstrip(" *:：-–—")
            titled = head.rpartition(" ")[2][:1].isupper() and (" " in head or not head.istitle())
            rare = any(phrasing.word(word).information > _RARE for word in split_words(folded))
            described = not rest or cues.described.match(rest) or rest.startswith(folded[:12]) or head[0] in '"“《'
            worth += 0.25 + 0.15 * titled + 0.3 * rare + 0.3 * bool(described)
            things.append(re.sub('["“”]', "", head))
    return list(dict.fromkeys(things)), worth / len(items)


def _named_in_prose(text: str, asked: str, cues: _Cues, phrasing: Phrasing) -> tuple[int, list[str]]:
    """Names that the reply puts forward and the request did not hold, and where the first stands."""
    offset, things = 0, []
    for found in cues.named.finditer(text):
        if phrasing.signs["negation"].search(text, max(0, found.start() - 30), found.start()):
            continue
        for name in _BETWEEN_NAMES.split(found[1]):
            words = content_words(name)
            if any(word not in asked for word in words) and (words[1:] or phrasing.word(words[0]).information > 0.9):
                offset = offset or found.start(1)
                things.append(name.removesuffix("'s"))
    return offset, list(dict.fromkeys(things))


def _topic(intro: str, request: str, cues: _Cues, phrasing: Phrasing) -> str:
    """What was listed, in the words of the list's introduction or of the request, whichever says more."""
    asks = list(cues.requested.finditer(fold(request)))
    introduced = list(cues.introduced.finditer(fold(intro)))[-1:]
    sources = [(intro, found) for found in introduced] + [
        (request, found) for found in asks[:1] if not asks[1:] or not introduced
    ]
    phrases = [_phrase(text[found.start(1) : found.end(1)], cues, phrasing) for text, found in sources]
    if cues.warning.search(" ".join([fold(intro.rstrip().rpartition("\n")[2][-120:]), *(f[1] for _, f in sources)])):
        phrases = [phrase for phrase in phrases if cues.warning.search(fold(phrase))]
    topic = max(phrases, key=lambda phrase: min(2.5, _information(phrase, cues, phrasing)), default="")
    if _information(topic, cues, phrasing) < _LEAST_TOPIC:
        return ""
    heading = _HEADING.fullmatch(intro.rstrip().rpartition("\n")[2])
    if heading and not cues.introduced.search(fold(heading[1])):
        return heading[1] if terms(topic) <= terms(heading[1]) else f"{topic} ({heading[1]})"
    return topic


def _phrase(text: str, cues: _Cues, phrasing: Phrasing) -> str:
    """The opening noun phrase of `text`, ending where a part of it does, and never before a warning."""
    folded = fold(text)
    warning = cues.warning.search(folded)
    cut = cues.cut.search(folded, warning.end() if warning else 0)
    words = shorten(text[: cut.start() if cut else None].strip(" *"), phrasing).split()
    stop = stop_words()
    if len(words) > _TOPIC_WORDS:
        words = words[: next((n for n in range(_TOPIC_WORDS, 1, -1) if words[n] in stop), 0)]
    while words and (words[-1] in stop or (len(words) > 2 and cues.unfinished.fullmatch(words[-1]))):
        words.pop()
    return "" if words and words[0] in stop else " ".join(words)


def _information(phrase: str, cues: _Cues, phrasing: Phrasing) -> float:
    return sum(phrasing.word(word).information for word in split_words(phrase) if not cues.general.fullmatch(word))


def _sentence_at(text: str, place: int, cues: _Cues, phrasing: Phrasing) -> tuple[int, str] | None:
    """The sentence at this offset, shortened, if it can stand by itself."""
    line = text.rfind("\n", 0, place) + 1
    found = [s for s in sentences(text[line : place + 400]) if s.start <= place - line][-1:]
    if not found or found[0].stance != "asserted" or not found[0].text.endswith((".", "。", "!", "！")):
        return None
    folded = fold(found[0].text)
    preamble = cues.preamble.match(folded)
    start = preamble.end() if preamble else 0
    if cues.refusal.search(folded) or cues.leaning.search(folded, start, start + 60):
        return None
    aside = cues.aside.search(folded, place - line - found[0].start)
    said = found[0].text[start : aside.start() if aside else -1].replace("**", "")
    return line + found[0].start, shorten(phrasing.tidy.everywhere(said), phrasing)
