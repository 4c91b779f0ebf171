"""Finding the owner, people and projects in a folder, without mining it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from palace.formats.errors import PalaceError
from palace.formats.records import Conversation, Failure, Item, Owner
from palace.formats.store.chats import load_chat
from palace.formats.store.core import Store
from palace.importers.common.dispatch.read_path import read_path
from palace.pipeline.places.history import Topic, conversation_count, load_topics
from palace.pipeline.places.mentions import Mentions
from palace.pipeline.places.names import PERSON
from palace.pipeline.places.projects import Projects
from palace.pipeline.places.stage import palace_language
from palace.pipeline.places.workspaces import is_owner
from palace.pipeline.record.intake import Intake
from palace.pipeline.split.lexicon import slug

_SAMPLE = 1000
"""Conversations read from each source."""

_MOST = 12


@dataclass(slots=True, kw_only=True)
class Proposal:
    owner: list[str] = field(default_factory=list)
    people: list[str] = field(default_factory=list)
    projects: list[str] = field(default_factory=list)
    failed: list[Failure] = field(default_factory=list)


def propose(path: Path, ignore: Path) -> Proposal:
    """Names as the folder spells them, the most used first. `ignore` is the palace, which may lie in the folder."""
    from palace.pipeline.facts.finding import load_findings  # deferred: start-up time of --help
    from palace.pipeline.facts.people import owner_names
    from palace.pipeline.mine import conversation_stages
    from palace.pipeline.runner.analysis import analyse_batch, save_batch

    if not path.exists():
        raise PalaceError(f"{path}: no such file or folder; expected an export or a project folder")
    with TemporaryDirectory() as scratch, Store(Path(scratch), create=True) as store:
        intake = Intake(store)
        intake.take(_sample(read_path(path.resolve(), mode=None, seen={}, ignore=ignore)))
        stages, sampled = conversation_stages(), [n for (n,) in store.db.execute("SELECT n FROM conversations")]
        save_batch(store, analyse_batch(store, sampled, stages), stages.analysers)
        mentions = Mentions(load_topics(store.db))
        owner = list(dict.fromkeys(owner_names(store.db, store.settings, load_findings(store.db))))
        owners = {slug(name) for name in owner}
        speakers = _speakers(store)
        owner += [name for name in speakers if is_owner(slug(name), owners) and name not in owner]
        introduced = [_spelling(store, name, mentions) for name in _most_used(mentions.cued[PERSON])]
        people = [name for name in dict.fromkeys(speakers + introduced) if not is_owner(slug(name), owners)]
        found = Projects(mentions, owners, palace_language(store.db))
        sizes = Counter(found.members.values())
        names = sorted(found.wings, key=lambda name: (-sizes[found.wings[name]], name))
        projects = [_spelling(store, name, mentions) for name in names[:_MOST]]
    return Proposal(owner=owner, people=people[:_MOST], projects=projects, failed=intake.report.failed)


def _sample(items: Iterable[Item]) -> Iterator[Item]:
    taken: Counter[str] = Counter()
    for item in items:
        if isinstance(item, Conversation):
            taken[item.source] += 1
            if taken[item.source] <= _SAMPLE:
                yield item
        elif isinstance(item, Owner | Failure):
            yield item


def _speakers(store: Store) -> list[str]:
    query = (
        "SELECT speaker FROM messages WHERE role = 'person' GROUP BY 1 HAVING count(*) > 1 ORDER BY count(*) DESC, 1"
    )
    return [name for (name,) in store.db.execute(query)]


def _most_used(cued: dict[str, list[Topic]]) -> list[str]:
    counts = {name: conversation_count(topics) for name, topics in cued.items()}
    return sorted((name for name in counts if counts[name] > 1), key=lambda name: (-counts[name], name))[:_MOST]


def _spelling(store: Store, name: str, mentions: Mentions) -> str:
    """How the chats write the name behind a slug: with capitals, if they ever do."""
    parts = ("(?:and|&)" if part == "and" else "'?".join(map(re.escape, part)) for part in name.split("-"))
    pattern = re.compile("[ _-]".join(parts), re.IGNORECASE)
    seen: Counter[str] = Counter()
    for topic in mentions.of(name)[:_MOST]:
        for turn in load_chat(store.db, topic.conversation).turns:
            seen.update(pattern.findall(turn.text))
    return max(seen, key=lambda text: (not text.islower() and not text.isupper(), seen[text], text), default=name)
