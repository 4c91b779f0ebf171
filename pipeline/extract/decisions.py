"""What a turn settles: in the user's own words, or by taking up what the assistant put forward.

Hooks run this on a live chat, so it needs only the standard library.
"""

import re

from palace.formats.live.memory import KEPT_ITEMS, WorkingMemory
from palace.formats.live.phrases import Phrases, spaced, word_set
from palace.formats.sentences import is_question
from palace.formats.text import one_line

AGREED, CHOSE = "agreed to: ", "chose: "

_CLAUSE_END = r"(?<=[,;:—]) |(?<=[，；：])"
_OPTION = r"(?im)^[#* ]*(?:option |方案 ?)?([1-4a-d])[.):：、]\** *(\S.*)"
_OPTION_CHARACTERS, _OPTIONS_CHARACTERS = 160, 6_000
_PLACES = ("first", "second", "third", "fourth")
_THUMBS_UP = ("👍", "+1")
_VERDICT_WORDS = 8
"""The most in a clause that settles by its ending, such as "sqlite it is"."""

_WHOLE_OFFER_WORDS = 3
"""An offer with fewer, such as "shall I set it up", needs the sentence before it."""


class Decider:
    def __init__(self, memory: WorkingMemory, phrases: Phrases) -> None:
        self._memory, self._phrases = memory, phrases

    def hear_assistant(self, text: str, sentences: list[str]) -> None:
        """Note what the user's next turn could take up."""
        offers = map(self._offer, ["", *sentences], sentences)
        self._memory.proposal = next(filter(None, offers), "")
        asks_or_offers = any(is_question(s) or self._phrases.holds("proposes", spaced(s)) for s in sentences)
        remarks = (s for s in sentences if len(word_set(w := spaced(s))) > 3 and not self._phrases.holds("finishes", w))
        self._memory.remark = "" if asks_or_offers else next(remarks, "")
        listed = re.findall(_OPTION, text[-_OPTIONS_CHARACTERS:])
        in_order = "".join(mark for mark, _ in listed).lower()
        options = [one_line(option.replace("**", ""), _OPTION_CHARACTERS) for _, option in listed]
        self._memory.options = options if "1234".startswith(in_order) or "abcd".startswith(in_order) else []

    def hear_user(self, sentences: list[str]) -> list[str]:
        """Note what the turn settles or takes back, and return what else it says."""
        memory, opening = self._memory, "".join(sentences[:1])
        recent, memory.just_decided = memory.just_decided, []
        proposal = memory.proposal or (memory.remark if self._phrases.holds("go_aheads", spaced(opening)) else "")
        if self._retracts(opening):
            memory.decisions = [decision for decision in memory.decisions if decision not in recent]
        elif option := self._option(opening):
            self._decide(CHOSE + option)
            sentences = sentences[1:]
        elif proposal and self._agrees(opening):
            self._decide(AGREED + proposal)
            sentences = sentences[1:] if self._is_bare(spaced(opening)) else sentences
        elif all(self._phrases.opens("checks", self._point(sentence)) for sentence in sentences):
            memory.just_decided = recent  # a look at the result, which the next turn may still take back
        memory.proposal, memory.remark, memory.options = "", "", []
        rest = []
        for sentence in sentences:
            if settled := self._settled(sentence):
                self._decide(settled)
            rest += [other] if (other := sentence.removeprefix(settled).lstrip(",;:—，；： ")) else []
        return rest

    def _offer(self, before: str, sentence: str) -> str:
        phrases, words = self._phrases, spaced(sentence)
        if not phrases.holds("proposes", words):
            return ""
        what = phrases.after("lead_ins", phrases.without("proposes", self._point(sentence)))
        if phrases.opens("routine", what) or phrases.opens("checks", what):
            return ""
        vague = len(word_set(phrases.without("fillers", what))) < _WHOLE_OFFER_WORDS
        return f"{before} {sentence}".strip() if vague and is_question(sentence) else sentence

    def _point(self, clause: str) -> str:
        return self._phrases.after("openers", spaced(clause))

    def _retracts(self, sentence: str) -> bool:
        """Only a clause that opens with it: in the middle of one, it may be denied or about something else."""
        return any(self._phrases.opens("retracts", self._point(clause)) for clause in re.split(_CLAUSE_END, sentence))

    def _option(self, sentence: str) -> str:
        """The listed option that an opening clause picks by its place, with nothing else said."""
        phrases = self._phrases
        if self._memory.options and not is_question(sentence):
            for clause in re.split(_CLAUSE_END, sentence)[:2]:
                for place, option in zip(_PLACES, self._memory.options, strict=False):
                    words = self._point(clause)
                    if (
                        phrases.holds(place, words)
                        and not phrases.without("picks", phrases.without(place, words)).strip()
                    ):
                        return option
        return ""

    def _agrees(self, sentence: str) -> bool:
        """A bare yes, or a plain go-ahead, with no objection."""
        phrases, words = self._phrases, spaced(sentence)
        rest = phrases.without("assents", phrases.without("agrees", words))
        if is_question(sentence) or phrases.holds("objects", rest) or phrases.holds("doubts", rest):
            return False
        if sentence.startswith(_THUMBS_UP):
            return True
        clauses = re.split(_CLAUSE_END, sentence)[:2]
        if any(phrases.opens("agrees", phrases.after("assents", self._point(clause))) for clause in clauses):
            return True
        opens = phrases.opens("assents", words) or phrases.opens("assents", self._point(sentence))
        return opens and self._is_bare(words) and not phrases.holds("thanks", words)

    def _is_bare(self, words: str) -> bool:
        for name in ("agrees", "assents", "openers", "fillers"):
            words = self._phrases.without(name, words)
        return len(word_set(words)) < 2

    def _settled(self, sentence: str) -> str:
        """The sentence if it settles something, without any question that it ends in."""
        phrases, clauses = self._phrases, re.split(_CLAUSE_END, sentence)
        if is_question(sentence):
            asking = (at for at, clause in enumerate(clauses) if phrases.opens("asks", self._point(clause)))
            clauses = clauses[: next(asking, -1)]
            sentence = sentence[: sentence.rfind(clauses[-1]) + len(clauses[-1]) - 1] if clauses else ""
        if phrases.holds("unsettled", spaced(sentence)):
            return ""
        for clause in clauses:
            if phrases.holds("doubts", phrases.before("reasons", spaced(clause))):
                break
            if self._settles(clause):
                return sentence
        return ""

    def _settles(self, clause: str) -> bool:
        phrases, words, point = self._phrases, spaced(clause), self._point(clause)
        what = phrases.after("lead_ins", point)
        if phrases.holds("fleeting", words) or phrases.opens("retracts", point):
            return False
        if any(phrases.opens(work, what) for work in ("chores", "routine", "checks")):
            return what != point and phrases.holds("decides", words)
        if not phrases.without("fillers", phrases.without("agrees", what)).strip():
            return False
        if phrases.holds("decides", words) or phrases.opens("resolves", point):
            return True
        if phrases.opens("describes", point):
            return False
        verdict = phrases.ends("verdicts", point) and len(point.split()) <= _VERDICT_WORDS
        return verdict or phrases.holds("replaces", words) or phrases.opens("orders", point)

    def _decide(self, sentence: str) -> None:
        kept = [old for old in self._memory.decisions if old != sentence]
        self._memory.decisions = [*kept, sentence][-KEPT_ITEMS:]
        self._memory.just_decided = [*self._memory.just_decided, sentence][-KEPT_ITEMS:]
