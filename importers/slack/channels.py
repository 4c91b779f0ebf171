"""A Slack channel. Each thread is a conversation, and so are the unthreaded messages of each UTC day.

Both rules need only the message itself, so overlapping exports agree. A message that gains replies moves to its
thread: ids are shared, the lowest conversation id owns a message, and `thread` sorts before `unthreaded`.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from palace.formats.records import Conversation, Failure, Item, Message, Skipped
from palace.importers.common.fields import Record, id_of, record_of, records_of, text_of, time_of
from palace.importers.common.json_items import read_items
from palace.importers.common.outcomes import finished, guarded
from palace.importers.common.parts import LeftOut, part_of
from palace.importers.common.tree import File
from palace.importers.slack.markup import is_link_preview, quotations, words
from palace.importers.slack.workspace import Channel, Workspace, distinct_names

SOURCE = "slack"

_HELD_MESSAGES = 50_000
"""A longer channel is passed on in parts, which the store joins."""

_SPOKEN = ("", "bot_message", "file_share", "me_message", "thread_broadcast", "reply_broadcast", "file_comment")
_NOTICES = (
    *("channel_", "group_", "bot_", "app_conversation_", "pinned_item", "unpinned_item", "reminder_", "huddle_"),
    *("tombstone", "sh_room_", "joiner_", "file_mention", "slackbot_response", "tabbed_canvas_", "message_replied"),
)
_EDIT_LOG = ("message_changed", "message_deleted")
_FIELDS = (
    *("text", "blocks", "attachments", "files", "file", "comment", "root", "user_profile", "bot_profile", "username"),
)


def recognises(record: Record) -> bool:
    return "ts" in record and (
        record.get("type") == "message" or ("text" in record and ("user" in record or "bot_id" in record))
    )


def read_channel(name: str, days: Iterable[File], workspace: Workspace, origin: str) -> Iterator[Item]:
    reader = _Reader(workspace.channel(name), workspace, origin)
    yield from workspace.take_failures()
    for day in days:
        yield from guarded(reader.read(day), day.location) if day.size else [Skipped("empty file")]
    yield from reader.flush()


class _Reader:
    def __init__(self, channel: Channel, workspace: Workspace, origin: str) -> None:
        self._channel, self._names, self._members, self._origin = channel, workspace.names, workspace.profiles, origin
        self._guests: dict[str, Record] = {}  # the profiles of those whom the export does not list, by their ids
        self._quoted: dict[str, list[tuple[str, str]]] = {}
        self._posts: dict[str, Message] = {}
        self._threads: dict[str, str] = {}
        self._log: list[Record] = []
        self._left_out = LeftOut()

    def read(self, day: File) -> Iterator[Item]:
        for number, record in enumerate(read_items(day, recognises), 1):
            if isinstance(record, Failure):
                yield record
            elif not isinstance(record, dict) or time_of(record, "ts") is None:
                yield Failure(day.location, f"item {number} is not a message with a `ts`")
            elif (subtype := text_of(record, "subtype")) in _EDIT_LOG:
                self._log.append(record)
            elif subtype not in _SPOKEN and subtype.startswith(_NOTICES):
                self._left_out.add("Slack notice")
            else:
                self._take(record, id_of(record, "ts"), subtype)
            if len(self._posts) >= _HELD_MESSAGES:
                yield from self.flush()

    def _take(self, record: Record, ts: str, subtype: str) -> None:
        quoted = [(name, text) for name, text in quotations(record, self._names) if text.strip()]
        if message := self._message(record, ts, may_be_empty=bool(quoted)):
            self._posts[ts], self._quoted[ts] = message, quoted
            self._left_out.add_unread("Slack", record, _FIELDS)
        elif subtype not in _SPOKEN:
            self._left_out.add_unknown("Slack subtype", subtype)
        for _ in filter(is_link_preview, records_of(record, "attachments")):
            self._left_out.add("link preview")

    def flush(self) -> Iterator[Item]:
        earlier = self._apply_log()
        parents = set(self._threads.values())
        groups: dict[str, list[Message]] = {}
        guests = distinct_names(self._members | self._guests) if self._guests else {}
        for ts, message in (*earlier, *self._posts.items()):
            thread = self._threads.get(ts) or (ts if ts in parents else "")
            key = f"thread-{thread}" if thread else f"unthreaded-{message.time:%Y-%m-%d}"
            if message.speaker in self._guests:
                message.speaker = guests[message.speaker] or message.speaker
            quoted = enumerate(self._quoted.get(ts, ()) if message is self._posts.get(ts) else (), 1)
            parts = [part_of(message, n, text, "attachment", name) for n, (name, text) in quoted]
            groups.setdefault(key, []).extend([message, *parts])
        channel = self._channel
        for key, messages in groups.items():
            yield from finished(
                Conversation(
                    SOURCE,
                    f"{channel.id}/{key}",
                    channel.title,
                    sorted((message for message in messages if message.text), key=lambda message: message.order),
                    max((message.edited for message in messages if message.edited), default=None),
                    group=channel.name,
                    shared_ids=True,
                    origin=self._origin,
                    dropped=[message.id for message in messages if not message.text],
                )
            )
        yield from self._left_out.take()
        self._posts, self._quoted, self._threads, self._log = {}, {}, {}, []

    def _message(self, record: Record, ts: str, *, may_be_empty: bool = False) -> Message | None:
        if thread := id_of(record, "thread_ts"):
            self._threads[ts] = thread
        if record.get("subtype") == "file_comment" and (comment := record_of(record, "comment")):
            record = {"user": comment.get("user"), "text": text_of(comment, "comment") or record.get("text")}
        text, time = words(record, self._names), time_of({"ts": ts}, "ts")
        if not (text or may_be_empty) or time is None:
            return None
        user = id_of(record, "user")
        speaker, profile = self._names.people.get(user, ""), record_of(record, "user_profile")
        if not speaker and profile:
            speaker = user or "unknown"  # named at the end, when it is known who else has that name
            self._guests[speaker] = profile
        is_bot = bool(record.get("bot_id")) or record.get("subtype") == "bot_message" or user == "USLACKBOT"
        if is_bot:
            speaker = text_of(record, "username") or text_of(record_of(record, "bot_profile"), "name") or speaker
        nameless = f"bot {id_of(record, 'bot_id')}".rstrip() if is_bot else "unknown"
        speaker = speaker or text_of(record, "username") or user or nameless
        edited = time_of(record_of(record, "edited"), "ts")
        key = f"{self._channel.id}/{ts}"
        return Message(key, "bot" if is_bot else "person", speaker, text, time, time.timestamp(), edited=edited)

    def _apply_log(self) -> list[tuple[str, Message]]:
        """Bring the posts up to date with the edit log, and return the texts that they had before."""
        earlier: dict[tuple[str, str], Message] = {}
        for entry in sorted(self._log, key=lambda entry: id_of(entry, "ts")):
            old = record_of(entry, "original") or record_of(entry, "previous_message")
            ts, when = id_of(entry, "original_ts", "deleted_ts") or id_of(old, "ts"), time_of(entry, "ts")
            stated = {field: value for field, value in entry.items() if field != "subtype"}
            post = self._posts.get(ts)
            before = self._message(stated | (old or {"text": text_of(record_of(entry, "previous"), "text")}), ts)
            if entry["subtype"] == "message_deleted":
                if gone := post or before or self._message(stated, ts):
                    self._posts[ts] = replace(gone, superseded=True, edited=when)
                continue
            after = self._message(old | stated | record_of(entry, "message"), ts)
            if after and when and not (post and post.edited and post.edited >= when):
                self._posts[ts] = replace(post or after, text=after.text, edited=when)
            for version in filter(None, (before, post)):
                earlier[ts, version.text] = replace(version, superseded=True, edited=None)
        return [
            (ts, old) for (ts, text), old in earlier.items() if ts not in self._posts or self._posts[ts].text != text
        ]
