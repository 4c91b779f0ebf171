"""What an assistant put forward: the things that it named, under what they were for, and its plain verdicts."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from palace.formats.aaak import clean
from palace.formats.chat import Chat
from palace.formats.cues import load_cues
from palace.formats.words import content_words, frequencies, stem, stop_words
from palace.pipeline.claims.folding import fold
from palace.pipeline.claims.phrasing import Phrasing, phrasing_of
from palace.pipeline.claims.sentences import sentences
from palace.pipeline.claims.shorthand import shorten

_ITEM = re.compile(r"\n(?P<mark>\d{1,2}[.)、] ?|[-*•] )[ *]{0,4}(?P<head>[^\n:：*(（]{2,90}+)(?P<rest>[^\n]{0,60})")
_DASH = re.compile(r" [-–—] | ?[–—]+| by (?=[A-Z])")
_FENCE = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_READ_CHARACTERS = 6000
_TOPIC_WORDS = 8
_ITEM_WORDS = 6
_SHORT_REPLY = 160
_RARE = 3.8


class Advice(NamedTuple):
    turn: int
    offset: int
    topic: str
    """What the things were for; empty for a verdict."""
    things: list[str]
    worth: float
    """From 0 to 1."""
    phrasing: Phrasing

    def written(self, things: list[str]) -> str:
        listed = self.phrasing.written["comma"].join(things)
        return clean(self.phrasing.written["listed"].format(topic=self.topic, text=listed) if self.topic else listed)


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
    named: re.Pattern[str]


@cache
def _cues(code: str) -> _Cues:
    table = load_cues("advice")[code]
    name = table["name"]
    names = f'{table["offered"]}["“*]{{0,2}}({name}(?:[,"”*]{{0,3}} (?:and |or )?(?:the )?["“*]{{0,2}}{name}){{0,8}})'
    return _Cues(*(re.compile(table[key]) for key in _Cues._fields[:-1]), re.compile(names))


def find_advice(chat: Chat) -> list[Advice]:
    """Best first."""
    found: list[Advice] = []
    request = ""
    for index, turn in enumerate(chat.turns):
        if turn.kind != "speech":
            continue
        if turn.role == "user":
            request = turn.text[-600:]
        elif turn.role == "assistant" and request:
            text = turn.text[:_READ_CHARACTERS]
            if "```" in text:
                text = _FENCE.sub(lambda code: " " * len(code[0]), text)
            found += _of_reply(index, text, request)
    return sorted(found, key=lambda advice: -advice.worth)


def _of_reply(index: int, text: str, request: str) -> Iterator[Advice]:
    phrasing = phrasing_of(text[:200])
    cues, asked = _cues(phrasing.code), fold(request)
    wanted = 1.0 if cues.wanted.search(asked) else 0.6
    items = _first_list(text)
    if items:
        offset = items[0].start()
        things, worth = _listed(items, cues, phrasing)
        intro = text[max(0, offset - 300) : offset]
    else:
        offset, things = _named_in_prose(text, asked, cues, phrasing)
        worth, intro = 0.7, ""
    if things and (topic := _topic(intro, request, cues, phrasing)):
        yield Advice(index, offset, topic, things, worth * wanted, phrasing)
    elif not items and (verdict := _verdict(text, cues, phrasing)):
        yield Advice(index, verdict[0], "", [verdict[1]], 0.45, phrasing)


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
    """The things that a list names, and how far they are names rather than headings."""
    things, names = [], 0.0
    zipfs = frequencies(phrasing.code)
    for item in items[:16]:
        head, *description = _DASH.split(item["head"], 1)
        head = head.strip(" .,。_").replace("\\", "")
        folded = fold(head)
        if not head or head.count(" ") >= _ITEM_WORDS or len(head.encode()) > 54 or cues.step.match(folded):
            continue
        rest = fold(description[0] if description else item["rest"]).lstrip(" *:：-–—")
        titled = head.rpartition(" ")[2][:1].isupper() and (" " in head or not head.istitle())
        rare = any(zipfs.get(word, 0) < _RARE for word in content_words(folded))
        names += (
            0.2
            + 0.2 * titled
            + 0.3 * rare
            + 0.3 * bool(cues.described.match(rest) or rest.startswith(folded[:12]) or head[0] in '"“《')
        )
        things.append(head.strip('"“”'))
    return (
        (list(dict.fromkeys(things)), names / min(len(items), 16))
        if 2 * len(things) >= min(len(items), 16)
        else ([], 0)
    )


def _named_in_prose(text: str, asked: str, cues: _Cues, phrasing: Phrasing) -> tuple[int, list[str]]:
    """Names that the reply puts forward and the request did not hold."""
    offset, things = 0, []
    zipfs = frequencies(phrasing.code)
    for found in cues.named.finditer(text):
        if phrasing.signs["negation"].search(text, max(0, found.start() - 30), found.start()):
            continue
        for name in re.split(r'[,"”*]+ (?:and |or )?(?:the )?["“*]*| (?:and|or) (?:the )?["“*]*', found[1]):
            words = content_words(name)
            if any(word not in asked for word in words) and (len(words) > 1 or zipfs.get(words[0], 0) < 4.5):
                offset = offset or found.start()
                things.append(name.removesuffix("'s"))
    return offset, list(dict.fromkeys(things))


def _topic(intro: str, request: str, cues: _Cues, phrasing: Phrasing) -> str:
    """What was listed, in the words of the request or of the list's introduction, whichever says more."""
    best, most = "", 0
    for text, pattern in ((request, cues.requested), (intro, cues.introduced)):
        folded = fold(text)
        found = pattern.findall(folded) and list(pattern.finditer(folded))
        if not found or (text is request and len(found) > 1 and intro == "x"):
            continue
        start, end = found[-1].span(1) if text is intro else found[0].span(1)
        cut = cues.cut.search(folded, start, end)
        words = shorten(text[start : cut.start() if cut else end].strip(" *"), phrasing).split()[:_TOPIC_WORDS]
        while words and words[-1].lower() in stop_words():
            words.pop()
        topic = " ".join(words)
        telling = sum(stem(word) not in phrasing.vague for word in content_words(topic))
        if cues.warning.search(folded, start, end) and not cues.warning.search(fold(topic)):
            return ""
        if min(telling, 3) >= max(most, 1):
            best, most = topic, min(telling, 3)
    return best


def _verdict(text: str, cues: _Cues, phrasing: Phrasing) -> tuple[int, str] | None:
    """The sentence that gives the reply's recommendation, or the whole of a brief and specific reply."""
    folded = fold(text)
    cue = cues.verdict.search(folded)
    brief = len(text.strip().encode()) <= _SHORT_REPLY and phrasing.signs["number"].search(folded)
    if not (cue or brief) or cues.refusal.search(folded):
        return None
    place = cue.start() if cue else 0
    found = [sentence for sentence in sentences(text) if sentence.start <= place][-1:]
    if not found or found[0].stance != "asserted" or found[0].text.endswith((":", "：")):
        return None
    start, said = (found[0].start, found[0].text) if cue else (0, text.strip())
    preamble = cues.preamble.match(fold(said))
    said = phrasing.tidy.everywhere(said[preamble.end() if preamble else 0 :].rstrip(".。!！"))
    return start, shorten(said, phrasing)
