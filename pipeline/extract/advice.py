"""What an assistant put forward: the things that it named, under what they were for, and its plain verdicts."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from palace.formats.aaak import clean
from palace.formats.chat import Chat
from palace.formats.cues import load_cues
from palace.formats.sentences import is_question, sentences
from palace.formats.text import language_of
from palace.formats.tokens import count_tokens
from palace.formats.words import content_words, stop_words
from palace.pipeline.extract.claim import ADVICE, Claim
from palace.pipeline.extract.closet_budget import information
from palace.pipeline.extract.folding import fold
from palace.pipeline.extract.notes import without_code
from palace.pipeline.extract.wording import ROOM, fits, form, shorten

_ITEM = re.compile(r"\n(?P<mark>\d{1,2}[.)、] ?|[-*•] )[ *]{0,4}(?P<head>[^\n:：*(（]{2,90}+)")
_DASH = re.compile(r" [-–—] | ?[–—]+| by (?=[A-Z])")
_NOT_PLAIN = re.compile(r"https?://|www\.|\w/\w|[`\[{<=]")
_READ_CHARACTERS = 6000
_OPENING = 700
_TOPIC_WORDS, _ITEM_WORDS, _ITEM_BYTES = 12, 6, 54
_MOST_ITEMS = 16
_LEAST_TOPIC = 0.7
_LEAST_ROOM = 12
_LEAST_WORTH = 0.4
_VERDICT_WORTH, _ANSWER_WORTH = 0.6, 0.5
_CLOSET_WEIGHT = 0.3
"""Advice weighs less than what the user said."""


class _Advice(NamedTuple):
    worth: float
    """From 0 to 1."""
    turn: int
    start: int
    end: int
    topic: str
    """What the things were for; empty for a sentence."""
    things: list[str]

    def written(self, things: list[str]) -> str:
        listed = form("comma", self.topic).join(things)
        return clean(form("listed", self.topic).format(topic=self.topic, text=listed) if self.topic else listed)


class _Cues(NamedTuple):
    introduced: re.Pattern[str]
    requested: re.Pattern[str]
    cut: re.Pattern[str]
    general: re.Pattern[str]
    step: re.Pattern[str]
    name: re.Pattern[str]
    verdict: re.Pattern[str]
    preamble: re.Pattern[str]
    leaning: re.Pattern[str]
    refusal: re.Pattern[str]
    warning: re.Pattern[str]


@cache
def _cues(code: str) -> _Cues:
    return _Cues._make(re.compile(load_cues("advice")[code][key]) for key in _Cues._fields)


def advice_claims(chat: Chat, room: float) -> Iterator[Claim]:
    """The best that fit in `room` tokens. A long list runs on into a second statement, and nothing is named twice."""
    said = ""
    for advice in sorted(_found(chat), key=lambda advice: -advice.worth) if room > _LEAST_ROOM else ():
        things = [thing for thing in advice.things if thing not in said]
        while things and room > _LEAST_ROOM:
            fitting = len(things)
            while fitting and (size := count_tokens(text := advice.written(things[:fitting]))) > ROOM:
                fitting = min(fitting - 1, fitting * ROOM // size + 1)
            if not fitting:
                break
            room, said, things = room - size - 1, said + text, things[fitting:]
            yield Claim(advice.turn, advice.start, advice.end, ADVICE, text, _CLOSET_WEIGHT * advice.worth)
            if len(things) < 2:
                break


def _found(chat: Chat) -> Iterator[_Advice]:
    request = ""
    for index, text in _in_drawers(chat).items():
        turn = chat.turns[index]
        if turn.kind == "speech" and turn.role == "user":
            request = text.rstrip()[-_OPENING:]
        elif turn.kind == "speech" and turn.role == "assistant" and request:
            reply = without_code(text[:_READ_CHARACTERS])
            cues = _cues(language_of(reply[:_OPENING]))
            items = _first_list(reply)[:_MOST_ITEMS]
            yield from _of_list(index, reply, request, items, cues) if items else _of_prose(index, reply, request, cues)


def _in_drawers(chat: Chat) -> dict[int, str]:
    """Each turn's text, with any part that is in the trash blanked out."""
    parts: dict[int, list[str]] = {}
    ends: dict[int, int] = {}
    for cut in chat.drawers:
        for index, start, end in cut.spans:
            parts.setdefault(index, []).append(" " * (start - ends.get(index, 0)) + chat.turns[index].text[start:end])
            ends[index] = end
    return {index: "".join(texts) for index, texts in parts.items()}


def _first_list(text: str) -> list[re.Match[str]]:
    """The numbered items if there are some, since bullets then hold their details."""
    items = list(_ITEM.finditer("\n" + text))
    numbered = [item for item in items if item["mark"][0].isdigit()]
    if len(numbered) > 1:
        again = next((n for n, item in enumerate(numbered) if n and item["mark"] == numbered[0]["mark"]), len(numbered))
        return numbered[:again] if again > 1 else numbered
    gaps = (n for n in range(1, len(items)) if text.find("\n\n", items[n - 1].end(), items[n].start()) >= 0)
    gap = next(gaps, len(items))
    return items[:gap] if gap > 1 else []


def _of_list(index: int, reply: str, request: str, items: list[re.Match[str]], cues: _Cues) -> Iterator[_Advice]:
    """A list is worth keeping as far as its items are names, rather than steps or headings."""
    things, worth = [], 0.0
    for item in items:
        head = re.sub('["“”\\\\]', "", _DASH.split(item["head"], 1)[0].strip(" .,。_"))
        short = head.count(" ") < _ITEM_WORDS and len(head.encode(errors="replace")) <= _ITEM_BYTES
        if (words := content_words(head)) and short and not _NOT_PLAIN.search(head) and not cues.step.match(fold(head)):
            worth += 0.2 + 0.4 * max(map(information, words)) + 0.2 * bool(cues.name.search(f" {head}"[2:] or head))
            things.append(head)
    start = items[0].start()
    if (worth := worth / len(items)) >= _LEAST_WORTH and (topic := _topic(reply[:start][-_OPENING:], request, cues)):
        yield _Advice(min(worth, 1), index, start, items[-1].end() - 1, topic, list(dict.fromkeys(things)))


def _topic(intro: str, request: str, cues: _Cues) -> str:
    """What was listed, in the words of the line that introduces the list, or else of the request just before."""
    lead = intro.rstrip().rpartition("\n")[2]
    asks = list(cues.requested.finditer(fold(request)))
    sources = [(lead, found) for found in list(cues.introduced.finditer(fold(lead)))[-1:]]
    sources += [(request, asks[0])] if len(asks) == 1 and intro.strip().count("\n") < 3 else []
    for text, found in sources:
        topic = _phrase(text[found.start(1) : found.end(1)], cues)
        told = sum(information(word) for word in content_words(topic) if not cues.general.fullmatch(word))
        turned = cues.warning.search(f"{fold(lead)} {found[1]}") and not cues.warning.search(fold(topic))
        if told >= _LEAST_TOPIC and not turned and not cues.leaning.search(fold(topic)):
            return topic
    return ""


def _phrase(text: str, cues: _Cues) -> str:
    """The opening noun phrase of `text`, which never ends before a warning."""
    warning = cues.warning.search(fold(text))
    cut = cues.cut.search(fold(text), warning.end() if warning else 0)
    words = shorten(text[: cut.start() if cut else None].strip(" *")).split()
    while words and words[-1] in stop_words():
        words.pop()
    return " ".join(words) if 0 < len(words) <= _TOPIC_WORDS and words[0] not in stop_words() else ""


def _of_prose(index: int, reply: str, request: str, cues: _Cues) -> Iterator[_Advice]:
    """The first sentence that gives a verdict, or answers with a name or a figure that the request did not hold."""
    asked = set(content_words(request))
    for sentence in sentences(reply[:_OPENING])[: -1 if len(reply) > _OPENING else None]:
        lead = cues.preamble.match(fold(sentence.text))
        said = sentence.text[lead.end() if lead else 0 :]
        folded = fold(said)
        if (
            sentence.form != "prose"
            or not said.endswith((".", "。"))
            or is_question(said)
            or cues.refusal.search(folded)
        ):
            continue
        news = {word for name in cues.name.finditer(said, 1) for word in content_words(name[0])} - asked
        answers = news and "?" in fold(request).replace("？", "?") and len(asked & set(content_words(said))) > 1
        worth = _VERDICT_WORTH if cues.verdict.search(folded) else _ANSWER_WORTH if answers else 0
        if worth and not cues.leaning.search(folded) and not _NOT_PLAIN.search(said) and fits(text := shorten(said)):
            yield _Advice(worth, index, sentence.start, sentence.end, "", [text])
            return
