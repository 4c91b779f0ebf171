"""The chance that each finding is true, plain and worth knowing, from its own words and the rest of the history."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence

from palace.formats.cues import cue_pattern
from palace.formats.store.facts import ENTERED, MINED, REFINED, STANDING
from palace.formats.times import DAY
from palace.pipeline.extract.speech import is_personal, opening_tag
from palace.pipeline.extract.vocabulary import speaks_of_ending
from palace.pipeline.facts.changes import SuspectedChange
from palace.pipeline.facts.finding import Finding
from palace.pipeline.facts.history import History
from palace.pipeline.facts.regression import Features, chance, log_odds
from palace.pipeline.facts.timeline import OUTDATED

_ENTRY_WEIGHTS = {ENTERED: 1.0, REFINED: 0.9}
_SUSPECT, _SUPERSEDED = 0.6, 0.2
"""A statement is not made if it names something that is this likely to be over, or to have a known successor."""

_PLAIN_ENOUGH, _VERY_PLAIN = 0.6, 0.75
_UNSTATED = 0.29
"""The most that a finding weighs without evidence enough. It can be looked up, and stands in no file."""

_FRESH_CORE, _STALE_CORE, _STALE_DAYS = 0.2, 0.5, 150
"""Details change unannounced. So the longer ago a thing was said, the likelier it must be to be a core fact."""

_CORE_BONUS = 0.3
_CORE, _UNECHOED = 0.6, 0.7
"""A claim that is this likely to be a core fact keeps at least this share of its chance of lasting."""

_LIKELY_RULE = 0.45
"""Rules are typed tersely. One with a word such as "never" is stated if each of its chances is this high."""

_IMPERSONAL = 0.84
"""What is left of a circumstance with no speaker in it. Many such only set up a question."""

_OTHERS = {"TEAM": 1.0, "PROJ": 1.0, "DEC": 0.9, "NEXT": 1.0}
_OTHERWISE = 0.55
"""What is left of a colleague's statement, by its line. Their own lives and rules are not the owner's."""

_FEW_CHATS = 12
"""With fewer, nothing has had the chance to recur, and a claim's own wording counts for more and more."""

_AGREEING_CHATS = 3
"""Each chat that says the same, up to so many, is a witness of its own."""

_ECHO_TERMS = 6


class FactScorer:
    def __init__(self, history: History, outdated: Mapping[str, float], changes: Sequence[SuspectedChange]) -> None:
        self._history, self._outdated = history, outdated
        likeliest_last = sorted(changes, key=lambda change: change.chance)
        self._succeeded = {change.old: change.chance for change in likeliest_last}
        self._succeeding = {change.new: change.chance for change in likeliest_last}

    def succeeded_terms(self) -> set[str]:
        """Those that seem to have given way to another."""
        return {term for term, chance in self._succeeded.items() if chance >= _SUPERSEDED}

    def weigh(self, finding: Finding, owner: str) -> None:
        claim = finding.claim
        if finding.origin != MINED:
            finding.weight = _ENTRY_WEIGHTS[finding.origin]
            return
        if claim.voice in ("profile", "memory"):
            finding.weight = claim.lasting * (0.8 + 0.15 * claim.core)
        else:
            features = self.features(finding)
            if features["outdated"] >= _SUSPECT or features["succeeded"] >= _SUPERSEDED:
                finding.doubt = finding.doubt or OUTDATED
            finding.weight = self._weight_of_speech(finding, features)
        if finding.speaker != owner and claim.predicate != "role":
            finding.weight *= _OTHERS.get(claim.tag, _OTHERWISE)

    def _weight_of_speech(self, finding: Finding, features: Features) -> float:
        claim, known = finding.claim, min(1, self._history.size / _FEW_CHATS)
        by_history = 1 - (1 - chance("useful", features)) ** min(finding.chats, _AGREEING_CHATS)
        weight = known * by_history + (1 - known) * max(by_history, claim.lasting)
        if features["opening"] or claim.core >= _CORE:  # an allergy need not recur to matter
            weight = max(weight, _UNECHOED * claim.lasting * (1 - features["outdated"]))
        if claim.tag == "PREF" and features["rule"] and min(claim.core, claim.plain, claim.lasting) >= _LIKELY_RULE:
            return max(weight, STANDING)
        if not self._is_attested(finding, features):
            return min(weight, _UNSTATED)
        if claim.plain >= _VERY_PLAIN:
            weight = min(1, weight + _CORE_BONUS * max(0, claim.core - 0.5))
        return weight * (_IMPERSONAL if claim.tag == "FACT" and not features["personal"] and finding.chats == 1 else 1)

    def _is_attested(self, finding: Finding, features: Features) -> bool:
        """What one chat alone says must be plain. An order needs a sign of lasting, and a detail must be fresh."""
        claim = finding.claim
        if finding.chats > 1 or (claim.predicate and claim.tag in ("ME", "TEAM")):
            return True
        if claim.plain < _PLAIN_ENOUGH:
            return False
        if claim.tag == "PREF":
            return bool(features["rule"] or features["opening"])
        if re.search(": |：", claim.text):  # a label and a list, which is mostly a note for one task
            return False
        if features["opening"] or claim.old or claim.replacing > 0:
            return True
        latest = self._history.times[-1] if self._history.size else 0
        age = min(1, max(0, latest - (finding.confirmed or latest)) / (_STALE_DAYS * DAY))
        return claim.core >= (_FRESH_CORE / 2 if claim.due else _FRESH_CORE) + (_STALE_CORE - _FRESH_CORE) * age

    def features(self, finding: Finding) -> Features:
        history, claim, text = self._history, finding.claim, finding.folded
        recurring = sorted(((history.recurrence(term), term) for term in finding.terms), reverse=True)[:_ECHO_TERMS]
        counts = [math.log1p(count) for count, _ in recurring] + [0, 0]
        names = [term for count, term in recurring if count and history.is_name(term)]
        together = Counter(chat for count, term in recurring if count for chat in history.chats[term])
        place = history.place_of(finding.confirmed)
        ending = speaks_of_ending(text)
        current = () if ending else finding.terms - finding.ended_terms
        size = len(text.encode(errors="replace"))
        return {
            "lasting": log_odds(claim.lasting),
            "plain": log_odds(claim.plain),
            "core": log_odds(claim.core),
            f"tag {claim.tag}": 1,
            f"frame {claim.predicate}": 1,
            "opening": bool(opening_tag(text)),
            "personal": is_personal(text),
            "rule": cue_pattern("tags", "rule").search(text) is not None,
            "passing": cue_pattern("wording", "passing").search(text) is not None,
            "due": claim.due is not None,
            "numbers": min(3, len(finding.content.numbers)) * (claim.due is None),
            "length": math.log(size),
            "short": size < 20 and not claim.predicate,
            "pauses": min(4, len(re.findall(r"[,.;] |[，。；]|(?<=[^\x00-\x7f]) ", text))),
            "chinese": not text.isascii() and size > 1.5 * len(text),
            "recurs": counts[0],
            "second recurs": counts[1],
            "name": bool(names),
            "name lasts": any(history.chats[name][-1] > max(place, 0.75 * history.size) for name in names),
            "echo": math.log1p(max(0, sum(count > 1 for count in together.values()) - 1)),
            "wordy history": history.wordiness,
            "age": 1 - place / max(1, history.size),
            "age of the rest": (1 - place / max(1, history.size)) * (1 - claim.core),
            "ending": ending,
            "outdated": max((self._outdated.get(term, 0) for term in current), default=0),
            "succeeded": max((self._succeeded.get(term, 0) for term in current), default=0),
            "succeeding": max((self._succeeding.get(term, 0) for term in finding.terms), default=0),
        }
