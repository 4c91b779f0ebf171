"""Slack exports."""

import json
import shutil
import zipfile

import pytest
from importing import Read, write
from support import SAMPLES

from palace.importers.slack import channels
from palace.importers.slack.markup import NamesById, words
from palace.pipeline.record.intake import Intake

START = 1_772_445_600
USERS = [
    {"id": "U1", "name": "ana", "profile": {"display_name": "", "real_name": "Ana Reis"}},
    {"id": "U2", "name": "bo"},
]


def ts(seconds):
    return f"{START + seconds}.000100"


def post(seconds, text, **fields):
    return {"type": "message", "user": "U1", "ts": ts(seconds), "text": text, **fields}


def export(folder, *days):
    write(folder / "users.json", USERS)
    write(folder / "channels.json", [{"id": "C1", "name": "kiln"}])
    for n, day in enumerate(days, 2):
        write(folder / f"kiln/2026-03-0{n}.json", day)
    return folder


def drawers(cli):
    return [json.loads(line) for line in cli("export", "drawers").out.splitlines()]


@pytest.mark.parametrize("order", [("old", "new"), ("new", "old")])
def test_a_message_that_gains_replies_is_stored_once_in_its_thread(cli, tmp_path, order):
    export(tmp_path / "old", [post(0, "Glaze is cracking"), post(5, "Lunch?")])
    parent, reply = (
        post(0, "Glaze is cracking", thread_ts=ts(0)),
        post(90_000, "Cool slower", thread_ts=ts(0), user="U2"),
    )
    export(tmp_path / "new", [parent, post(5, "Lunch?")], [reply])
    for name in order:
        assert cli("mine", tmp_path / name).code == 0
    assert sorted(d["text"] for d in drawers(cli)) == [
        "Ana Reis: Glaze is cracking\nbo: Cool slower",
        "Ana Reis: Lunch?",
    ]


def test_date_limited_exports_and_a_long_channel_s_parts_join_up(cli, tmp_path, monkeypatch):
    thread = [post(n * 90_000, f"part {n}", thread_ts=ts(0)) for n in range(3)]
    monkeypatch.setattr(channels, "_HELD_MESSAGES", 1)
    cli("mine", export(tmp_path / "late", thread[1:]), export(tmp_path / "early", thread[:2]))
    assert [d["text"] for d in drawers(cli)] == ["Ana Reis: part 0\nAna Reis: part 1\nAna Reis: part 2"]


def test_the_edit_log_supersedes_earlier_and_deleted_text(cli, tmp_path):
    log = [
        post(20, "Fire at nine", subtype="message_changed", original=post(0, "Fire at eight")),
        post(30, "", subtype="message_deleted", original_ts=ts(5)),
    ]
    cli("mine", export(tmp_path / "new", [post(0, "Fire at eight"), post(5, "Wrong channel"), *log]))
    cli("mine", export(tmp_path / "old", [post(0, "Fire at eight"), post(5, "Wrong channel")]))
    assert [d["text"] for d in drawers(cli)] == ["Ana Reis: Fire at nine"]
    assert sorted(m.text for m in Read(tmp_path / "new").messages if m.superseded) == ["Fire at eight", "Wrong channel"]


def test_subtypes_and_speakers(tmp_path):
    day = [
        post(0, "This message was deleted.", subtype="tombstone", thread_ts=ts(0)),
        post(1, "Still here", subtype="thread_broadcast", thread_ts=ts(0), root=post(0, "The copy")),
        post(2, "set the topic", subtype="channel_topic"),
        post(3, "Hello", user="U9", user_profile={"real_name": "Guest"}),
        post(4, "Deployed", bot_id="B1", bot_profile={"name": "Ship"}),
        post(5, "commented", subtype="file_comment", comment={"user": "U2", "comment": "Nice"}),
    ]
    assert [(m.role, m.speaker, m.text) for m in Read(export(tmp_path / "x", day)).messages] == [
        ("person", "Ana Reis", "Still here"),
        ("person", "Guest", "Hello"),
        ("bot", "Ship", "Deployed"),
        ("person", "bo", "Nice"),
    ]


SECTION = {
    "type": "rich_text_section",
    "elements": [{"type": "text", "text": "a<b "}, {"type": "user", "user_id": "U1"}],
}


@pytest.mark.parametrize(
    ("message", "plain"),
    [
        ({"text": "<@U1> <@U7|cy> <#C1> <#C2|ops> <!here> <!subteam^S1|@ops>"}, "@Ana @cy #kiln #ops @here @ops"),
        ({"text": "<https://a.example|a.example> <mailto:a@b.c|a@b.c> <https://a.example?x&amp;y|it>"},
         "a.example a@b.c it (https://a.example?x&y)"),
        ({"text": "&amp;lt; &lt;@U1&gt; &copy;"}, "&lt; <@U1> &copy;"),
        ({"text": "<https://f.example/a?t=xoxe-1-2>"}, "https://f.example/a"),
        ({"text": "", "blocks": [{"type": "rich_text", "elements": [SECTION]}]}, "a<b @Ana"),
        ({"text": "*a*&lt;b <@U1>", "blocks": [SECTION], "attachments": [{"from_url": "u", "text": "Preview"}]},
         "*a*<b @Ana"),
        ({"attachments": [{"fields": [{"title": "State", "value": "up"}], "fallback": "x"}]}, "State: up"),
        ({"files": [{"mode": "tombstone"}, {"name": "a.png"}]}, "[file: a.png]"),
    ],
)  # fmt: skip
def test_markup_is_resolved(message, plain):
    assert words(message, NamesById({"U1": "Ana"}, {"C1": "kiln"})) == plain


def test_enterprise_grid_dms_and_unlisted_folders(tmp_path):
    write(tmp_path / "x/org_users.json", USERS)
    write(tmp_path / "x/dms.json", [{"id": "D1", "members": ["U2", "U1"]}])
    write(tmp_path / "x/teams/east/channels.json", [{"id": "C5", "name": "kiln"}])
    write(tmp_path / "x/lists.json", [""])
    for folder in ("D1", "FC:F1:Plan", "teams/east/kiln", "unlisted"):
        write(tmp_path / "x" / folder / "2026-03-02.json", [post(0, "Hi")])
    read = Read(tmp_path / "x")
    assert [(chat.id.partition("/")[0], chat.title) for chat in read.chats] == [
        ("D1", "DM Ana Reis, bo"),
        ("F1", "Plan"),
        ("C5", "#kiln"),
        ("unlisted", "#unlisted"),
    ]
    assert {message.speaker for message in read.messages} == {"Ana Reis"}


def test_a_channel_or_one_day_read_alone_has_the_same_ids(tmp_path):
    whole = Read(export(tmp_path / "x", [post(0, "Hi")])).plain()
    assert Read(tmp_path / "x/kiln").plain() == Read(tmp_path / "x/kiln/2026-03-02.json").plain() == whole


def test_zip_names_without_the_utf8_flag(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("QQQQQQ/2026-03-02.json", json.dumps([post(0, "你好")]))
        archive.writestr("窑炉/2026-03-02.json", json.dumps([post(0, "你好")]))
    write(tmp_path / "a.zip", (tmp_path / "a.zip").read_bytes().replace(b"QQQQQQ", "日常".encode()))
    assert {chat.title for chat in Read(tmp_path / "a.zip").chats} == {"#日常", "#窑炉"}


def test_a_bad_day_or_listing_costs_only_itself(tmp_path):
    folder = export(tmp_path / "x", "[{oops", [{"text": "no time"}, post(0, "Hi")])
    write(folder / "users.json", "[{")
    read = Read(folder)
    assert read.texts == ["Hi"]
    assert [f.location.rpartition("/")[2] for f in read.failures] == [
        "users.json",
        "2026-03-02.json",
        "2026-03-03.json",
    ]


@pytest.mark.parametrize("order", [("whole", "bare"), ("bare", "whole")])
def test_a_channel_copied_without_its_listings_merges_with_the_export(store, tmp_path, order):
    day = [post(0, "Ask <@U2>"), post(5, "Lunch?")]
    export(tmp_path / "whole", day)
    write(tmp_path / "bare/kiln/2026-03-02.json", day)
    write(tmp_path / "later/kiln/2026-03-02.json", [*day, post(9, "Yes")])
    for name in (*order, *order, "later"):
        Intake(store).take(Read(tmp_path / name).items)
    live = "SELECT speaker, text FROM messages WHERE NOT replaced ORDER BY time"
    assert store.db.execute(live).fetchall() == [("Ana Reis", "Ask @bo"), ("Ana Reis", "Lunch?"), ("U1", "Yes")]
    assert store.db.execute("SELECT count(*) FROM conversations").fetchone() == (1,)


def test_namesakes_that_share_no_message_stay_apart(store, tmp_path):
    write(tmp_path / "bare/kiln/2026-03-02.json", [post(7, "Another workspace")])
    for folder in (export(tmp_path / "whole", [post(0, "Lunch?")]), tmp_path / "bare"):
        Intake(store).take(Read(folder).items)
    assert store.db.execute("SELECT count(*) FROM conversations").fetchone() == (2,)


def section(text):
    return {"type": "section", "text": {"type": "mrkdwn", "text": text}}


@pytest.mark.parametrize(
    ("text", "plain"),
    [("Alert", "Alert\nThe kiln is cold.\nSince noon."), ("The kiln is…", "The kiln is cold.\nSince noon.")],
)
def test_blocks_that_say_more_than_the_text_are_read(text, plain):
    assert (
        words({"text": text, "blocks": [section("The kiln is cold."), section("Since noon.")]}, NamesById({}, {}))
        == plain
    )


def test_tables_shared_posts_and_snippets_are_quotations(tmp_path):
    cell = {"type": "rich_text", "elements": [SECTION]}
    table = {
        "fallback": "[no preview available]",
        "blocks": [{"type": "table", "rows": [[{"type": "raw_text", "text": "Who"}, cell]]}],
    }
    shared = {"is_share": True, "from_url": "u", "author_id": "U2", "text": "I quit."}
    posts = [
        post(1, "", attachments=[table]),
        post(
            2, "Look", attachments=[shared, {"from_url": "u", "text": "A page"}], aside="Words that nobody reads yet."
        ),
        post(3, "", files=[{"name": "log.txt", "preview": "cone 6"}]),
    ]
    write(tmp_path / "x/users.json", USERS)
    read = Read(write(tmp_path / "x/kiln/2026-03-02.json", posts))
    assert [(m.kind, m.name, m.text) for m in read.messages] == [
        ("attachment", "table", "Who | a<b @Ana Reis"),
        ("speech", "", "Look"),
        ("attachment", "post by bo", "I quit."),
        ("speech", "", "[file: log.txt]"),
        ("attachment", "log.txt", "cone 6"),
    ]
    assert read.skipped == ["unread Slack field aside", "link preview"]


def test_people_who_share_a_name_stay_apart(tmp_path):
    people = [("Kim", "Kim Roy"), ("kim", "Kim Lee"), ("Kim", "Kim Lee"), ("Jo", "Jo Park")]
    users = [
        {"id": f"U{n}", "name": f"h{n}", "profile": {"display_name": d, "real_name": r}}
        for n, (d, r) in enumerate(people)
    ]
    guest = post(9, "Hi", user="W1", user_profile={"display_name": "Jo", "real_name": "Jo Guest"})
    write(tmp_path / "x/users.json", users)
    read = Read(
        write(tmp_path / "x/kiln/2026-03-02.json", [*(post(n, "<@U0>", user=f"U{n}") for n in range(4)), guest])
    )
    assert [m.speaker for m in read.messages] == ["Kim Roy", "Kim Lee (h1)", "Kim Lee (h2)", "Jo", "Jo Guest"]
    assert read.texts[0] == "@Kim Roy"


def test_an_emptied_day_is_counted(tmp_path):
    export = shutil.copytree(SAMPLES / "slack", tmp_path / "slack")
    (export / "sprout/2026-01-13.json").write_bytes(b"")
    assert "empty file" in Read(export).skipped
