"""Replays coding chats in time order. Each tool call asks for its cues, and each chat is mined once it has ended.

    python benchmarks/replay.py ~/.claude/projects      real transcripts
    python benchmarks/replay.py --synthetic 300         seeded, synthetic chats

An error is repeated when an earlier chat in its project met and solved it. Real transcripts carry no labels, so there
palace's own signatures say which errors are the same, and a repeat that they cannot see is not counted.
"""

import argparse
import json
import tempfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from replay_synthetic import Truth, synthetic_chats

from palace.formats.records import Conversation, Trace
from palace.formats.signatures import find_error
from palace.formats.store.core import Store
from palace.formats.store.recording import conversation_id
from palace.importers.common.dispatch.read_path import read_path
from palace.pipeline.events.stage import settle_events
from palace.pipeline.record.intake import Intake
from palace.pipeline.runner.stage import Run, no_progress
from palace.wakeup.work.cues import Call, recall_on_cue


def real_chats(paths: Iterable[Path]) -> list[Conversation]:
    """A session that lies in several files is joined into one."""
    chats: dict[str, Conversation] = {}
    for path in paths:
        for item in read_path(path, mode="convos", seen={}, ignore=path / ".palace"):
            if isinstance(item, Conversation) and (first := chats.setdefault(conversation_id(item), item)) is not item:
                first.messages += item.messages
                first.traces += item.traces
    timed = [chat for chat in chats.values() if chat.project and any(trace.time for trace in chat.traces)]
    return sorted(timed, key=lambda chat: min(trace.time for trace in chat.traces if trace.time))


def as_call(trace: Trace) -> Call:
    failed = trace.status == "error"
    if trace.action in ("read", "edit"):
        return Call(path=trace.target, failed=failed)
    if trace.action == "run":
        return Call(command=trace.target, output=trace.output, failed=failed)
    return Call(output=trace.output if failed else "", failed=failed)


def own_label(store: Store, chat: Conversation, call: Call) -> Truth | None:
    """What palace itself takes an error to be, and the fix that it has on record."""
    error = find_error(call.output, chat.project, command=call.command, failed=call.failed)
    if not error:
        return None
    query = (
        "SELECT fix FROM walls JOIN events e ON e.n = event WHERE e.project = ? AND fix != ''"
        " AND json_extract(signatures, '$[0]') = ? ORDER BY time DESC"
    )
    (fix,) = store.db.execute(query, (chat.project, error.signatures[0])).fetchone() or ("",)
    return Truth(error.signatures[0], fix, bool(fix))


def learn(store: Store, chat: Conversation) -> None:
    """Record a chat and derive its events. Cues need none of the other stages."""
    with store.writer():
        Intake(store).take([chat])
        rows = store.db.execute("SELECT n FROM conversations WHERE id = ?", (conversation_id(chat),))
        settle_events(Run(store, [n for (n,) in rows], False, no_progress))


def replay(store: Store, chats: list[Conversation], truths: dict[str, Truth] | None, verbose: bool = False) -> Counter:
    counts: Counter = Counter(chats=len(chats))
    met: dict[tuple[str, str], bool] = {}
    for chat in chats:
        seen: dict[str, str] = {}
        here: dict[tuple[str, str], bool] = {}
        for trace in sorted(chat.traces, key=lambda trace: trace.order):
            store.clock, call = trace.time or store.clock, as_call(trace)
            offers = recall_on_cue(store, conversation_id(chat), chat.project, call, seen)
            seen |= {offer.key: offer.text for offer in offers}
            counts.update(calls=1, lines=len(offers), tokens=sum(offer.tokens for offer in offers))
            counts["file lines" if call.path else "error lines"] += len(offers)
            truth = own_label(store, chat, call) if truths is None else truths.get(trace.id)
            if not call.path and truths is not None:
                wrong = [offer.text for offer in offers if not truth or truth.fix not in offer.text]
                counts["wrong error lines"] += len(wrong)
                if verbose and wrong:
                    print("WRONG", wrong[0], "FOR", repr(call.output[:300]))
            if truth and (error := (chat.project, truth.error)) not in here:
                counts.update({"errors": 1, "met before": int(error in met)})
                if met.get(error) or (truths is None and truth.solved):
                    got = any(truth.fix in line for line in seen.values())
                    counts.update({"repeated": 1, "got their fix": int(got)})
                    if verbose and not got:
                        print("MISSED", repr(call.output[:300]))
            if truth:
                here[chat.project, truth.error] = here.get((chat.project, truth.error)) or truth.solved
        met |= {error: solved or met.get(error, False) for error, solved in here.items()}
        learn(store, chat)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", nargs="*", type=Path, help="folders of transcripts")
    parser.add_argument("--synthetic", type=int, metavar="CHATS")
    parser.add_argument("--errors", type=Path, default=Path(__file__).with_name("replay_errors.toml"))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--verbose", action="store_true", help="print each miss and each wrong line")
    args = parser.parse_args()
    if bool(args.paths) == bool(args.synthetic):
        parser.error("give either transcripts or --synthetic")
    chats, truths = (
        synthetic_chats(args.seed, args.synthetic, args.errors) if args.synthetic else (real_chats(args.paths), None)
    )
    with tempfile.TemporaryDirectory() as folder, Store(Path(folder), create=True) as store:
        counts = replay(store, chats, truths, args.verbose)
    figures = {
        "data": "synthetic" if args.synthetic else "real",
        **counts,
        "share that got their fix": round(counts["got their fix"] / counts["repeated"], 3)
        if counts["repeated"]
        else None,
        "lines per 100 calls": round(100 * counts["lines"] / max(counts["calls"], 1), 2),
    }
    print(json.dumps(figures, indent=1))


if __name__ == "__main__":
    main()
