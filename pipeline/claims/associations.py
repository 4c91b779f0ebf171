"""What somebody has to do with, where nobody says so outright: the nouns that come up with them, and seldom without."""

from collections import defaultdict
from collections.abc import Iterator

from palace.pipeline.claims.cast import PERSON
from palace.pipeline.claims.clauses import Parsed, Word
from palace.pipeline.claims.evidence import Evidence, Finding
from palace.pipeline.claims.history import NAME
from palace.pipeline.claims.language import language_of
from palace.pipeline.claims.lexicon import word_class

_LATEST_MESSAGES = 30
_CLOSE = 0.13

Place = tuple[Parsed, Word]


def find_associations(evidence: Evidence) -> Iterator[Finding]:
    """For each named person, and each relative who goes by "my dad" or the like, and each ailment."""
    for term in evidence.holding:
        word = evidence.history.word(term)
        named = term.startswith(PERSON)
        if named and term[1:] == evidence.cast.subject:
            continue
        kinds = language_of(word).kinds(word)
        if len(evidence.chats(term)) < (3 if "kin" in kinds else 2) or not (named or "kin" in kinds or "ailment" in kinds):
            continue
        if not (nouns := _nouns_with(term, evidence)):
            continue
        sentence, forms = nouns[0][1][0], nouns[0][1][0].language.forms
        what = forms["comma"].join(dict.fromkeys(_compound(*place, evidence) for _, place in nouns))
        terms = [term, *(place[1].term for _, place in nouns)]
        if named:
            statement = forms["associated"].format(evidence.cast.short(term[1:]), what)
            yield Finding(sentence, "TEAM", term[1:], "associated_with", what, statement, terms, 0.6 * nouns[0][0])
        elif said := _as_written(term, evidence):
            finding = Finding(
                sentence, "FACT", said, "associated_with", what, forms["associated"].format(said, what), terms
            )
            yield evidence.weigh(finding, 0.1, 1.1)


def _nouns_with(person: str, evidence: Evidence) -> list[tuple[float, Place]]:
    """The two closest, with how close each is and one place where it stands."""
    chats: dict[str, dict[int, Place]] = defaultdict(dict)
    for message in evidence.holding[person][-_LATEST_MESSAGES:]:
        speaks = PERSON + evidence.speaker(message.sentences[0]) == person
        crowded = sum(term.startswith(PERSON) for term in message.terms) > 1
        for sentence in message.sentences:
            if speaks or not crowded or any(word.term == person for word in sentence.words):
                for word in sentence.words:
                    if word.term != person and _is_telling_noun(sentence, word, evidence):
                        chats[word.term][message.chat] = sentence, word
    scores = {}
    for term, said in chats.items():
        sentence, word = place = next(iter(said.values()))
        lasting = any(cue.kind == "standing" and cue.start == word.start for cue in sentence.cues)
        share = len(said) / len(evidence.chats(term))
        if len(said) > 1 and (score := evidence.importance(term) * share**2 * (2 if lasting else 1)) > _CLOSE:
            scores[term] = score, place
    return sorted(scores.values(), key=lambda scored: (-scored[0], scored[1][1].term))[:2]


def _is_telling_noun(sentence: Parsed, word: Word, evidence: Evidence) -> bool:
    text = sentence.folded[word.start : word.end]
    if evidence.importance(word.term) < 0.1 or text[0].isdigit() or len(text) < 2 or sentence.mask[word.start] == "K":
        return False
    if any(cue.kind == "standing" and cue.start == word.start for cue in sentence.cues):
        return True
    noun = word_class(text) in (("noun", "unknown") if text.isascii() else ("noun", "verb", "unknown"))
    return noun and evidence.history.nameness(word.term) < NAME - 0.25


def _compound(sentence: Parsed, word: Word, evidence: Evidence) -> str:
    """With the noun that follows it, as in "knee surgery"."""
    following = next((other for other in sentence.words if other.start == word.end + 1), None)
    end = word.end
    if following and sentence.folded[end] == " " and sentence.language.spaced and not following.term.startswith(PERSON):
        end = following.end if word_class(sentence.folded[following.start : following.end]) == "noun" else end
    return sentence.remark.text[word.start : end].lower()


def _as_written(term: str, evidence: Evidence) -> str:
    """Empty unless it is the owner who speaks of this relative."""
    sentences = (sentence for message in evidence.holding[term] for sentence in message.sentences)
    forms = [
        s.remark.text[w.start : w.end].lower()
        for s in sentences
        if evidence.by_owner(s)
        for w in s.words
        if w.term == term
    ]
    return min(forms, key=len) if len(forms) > 1 else ""
