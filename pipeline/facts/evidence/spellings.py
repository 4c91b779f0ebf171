"""How names are written, from every place where somebody gave them a capital."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from palace.pipeline.facts.evidence.lexicon import root, word_class


class Spellings:
    def __init__(self, runs: Mapping[str, int]) -> None:
        """`runs` are capitalised words, alone or in a row, with the number of chats that hold each."""
        self.runs: dict[str, Counter[str]] = defaultdict(Counter)
        """By the root of each of their words."""
        for run, count in runs.items():
            for word in run.lower().split():
                self.runs[root(word)][run] += count
        self.titles = {
            run.lower(): run
            for run, count in sorted(runs.items())
            if count > 1 and " " in run and not run.isupper()
            if all(word_class(word) not in ("name", "unknown") for word in run.lower().split())
        }
        """Recurring names made of everyday words, by their folded form."""

    def of_word(self, term: str, word: str) -> str:
        """The proper spelling of a term whose usual form is `word`."""
        forms: Counter[str] = Counter()
        for run, count in self.runs.get(term, {}).items():
            forms.update({form: count for form in run.split() if root(form.lower()) == term})
        if forms and not (len(word) > 5 and word.isalpha() and all(map(str.isupper, forms))):  # unless shouted
            return min(forms, key=lambda form: (form.lower() != word, -forms[form], form.isupper(), form))
        return word.title() if forms or word_class(word) == "name" else word

    def in_full(self, term: str, word: str) -> str:
        """With the words that it is usually written with, as in `Quay Street`."""
        if term in self.titles:
            return self.titles[term]
        runs = self.runs.get(term, Counter())
        usual = (
            run for run in runs if " " in run and not run.isupper() and 2 * runs[run] + (runs[run] > 1) > runs.total()
        )
        longer = [
            run for run in usual if word_class(run.split()[0].lower()) not in ("verb", "other") and " and " not in run
        ]
        return min(longer, key=lambda run: (-runs[run], len(run), run)) if longer else self.of_word(term, word)
