"""Damaged, hostile and missing input."""

import io
import json
import os
import random
import tracemalloc
import zipfile

import pytest
import zstandard
from importing import Read, chatgpt_chat, write
from support import SAMPLES

from palace.importers.common import json_items, limits
from palace.importers.common.dispatch.read_path import read_path

CHATS = [json.dumps(chatgpt_chat(key, f"about {key}")) for key in "abc"]
ARRAY = f"[{', '.join(CHATS)}]"


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(data := io.BytesIO(), "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


@pytest.mark.parametrize("place", [0, 1, 2])
@pytest.mark.parametrize(
    "bad",
    [
        "42",
        '{"id": "x", "title": "Broken", "mapping": "oops"}',
        '{"id": "x", "mapping": {"n": {"message": 7}}}',
        '{"id": "x", "title": "lost quote, "mapping": {"n": {"id": "n", "message": null}}}',
        '{"id": "x", "mapping": {}',
        '{"id": "x", "mapping": ' + "[" * 100_000 + "]" * 100_000 + "}",
        '{"id": ' * 50_000 + "1" + "}" * 50_000,
    ],
    ids=["number", "mapping", "node", "quote", "brace", "deep", "deep objects"],
)
def test_a_bad_conversation_costs_only_itself(tmp_path, bad, place):
    path = write(tmp_path / "conversations.json", f"[{', '.join([*CHATS[:place], bad, *CHATS[place:]])}]")
    read = Read(path)
    assert read.texts == ["about a", "about b", "about c"]
    assert [(f.location, f" {place + 1}" in f.cause) for f in read.failures] == [(str(path), True)]


def test_a_cut_off_array_yields_all_before_the_cut(tmp_path, monkeypatch):
    monkeypatch.setattr(json_items, "_CHUNK", 7)
    for end in range(1, len(ARRAY), 13):
        read = Read(write(tmp_path / "conversations.json", ARRAY[:end]))
        assert len(read.chats) == sum(chat in ARRAY[:end] for chat in CHATS)
        assert ["cut off" in cause for cause in read.causes] == [True]


def test_a_failure_is_tried_again_and_the_rest_is_not(cli, tmp_path):
    write(tmp_path / "x/a.json", "{not json")
    write(tmp_path / "x/b.json", ARRAY)
    for added in (3, 0):
        result = cli("mine", tmp_path / "x", "--json")
        assert (result.code, result.json()["added"]) == (1, added)
        assert "a.json: item 1, line 1: not valid JSON" in result.err


def test_lone_surrogates_and_bad_bytes_are_replaced(cli, tmp_path):
    data = json.dumps([chatgpt_chat("a", "cut \ud83d emoji, bad ? byte")]).encode()
    write(tmp_path / "a.json", data.replace(b"?", b"\xff").replace(b"emoji", "表情符号".encode()))
    assert cli("mine", tmp_path / "a.json").code == 0
    assert "cut \ufffd 表情符号, bad \ufffd byte" in cli("export", "drawers").out


@pytest.mark.parametrize(
    "files",
    [
        {},
        {"conversations.json": "[]"},
        {"a.png": b"\x89PNG"},
        {"a.json": '{"a": 1}'},
        {"a.txt": '[{"a": 1}]'},
        {"a.zip": zipped({})},
    ],
)
def test_nothing_to_mine_says_what_was_expected_every_time(tmp_path, files):
    (tmp_path / "x").mkdir()
    for name, content in files.items():
        write(tmp_path / "x" / name, content)
    first = Read(tmp_path / "x")
    for read in (first, Read(tmp_path / "x", after=first)):
        assert read.chats == []
        assert [cause.startswith("nothing to mine; expected a ChatGPT") for cause in read.causes] == [True]


def test_empty_exports_beside_a_full_one_are_no_failure(tmp_path):
    for name in ("claude/conversations.json", "slack/users.json", "slack/channels.json"):
        write(tmp_path / "x" / name, "[]")
    write(tmp_path / "x/chatgpt/export.txt", ARRAY)
    read = Read(tmp_path / "x")
    assert (len(read.chats), read.failures) == (3, [])


@pytest.mark.parametrize("text", [ARRAY[40:], f"```json\n{ARRAY}\n```", f"// mine\n{ARRAY}"])
def test_raw_json_is_never_prose(tmp_path, text):
    read = Read(write(tmp_path / "chats.txt", text))
    assert (read.chats, len(read.failures)) == ([], 1)


def test_pipes_and_looping_links_do_not_hang(tmp_path):
    folder = write(tmp_path / "x/a.json", ARRAY).parent
    os.mkfifo(folder / "b.json")
    (folder / "loop").symlink_to(folder)
    assert len(Read(folder).chats) == 3
    assert "nothing to mine" in Read(folder / "b.json").causes[0]


def test_one_zip_in_a_zip_is_read_and_no_more(tmp_path):
    inner = zipped({"export/conversations.json": ARRAY, "__MACOSX/export/._conversations.json": b"\0\5"})
    outer = zipped({"User Online Activity/chats.zip": inner})
    read = Read(write(tmp_path / "a.zip", outer))
    assert (len(read.chats), read.failures) == (3, [])
    assert "none deeper" in Read(write(tmp_path / "b.zip", zipped({"a.zip": outer}))).causes[0]


BOMB = b"[" + b" " * 3_000_000


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("a.zip", lambda: zipped({"conversations.json": BOMB}), "times its size"),
        ("a.zip", lambda: zipped({f"{n}.json": BOMB[1:500_000] for n in range(9)}), "times its size"),
        ("a.jsonl.zst", lambda: zstandard.compress(BOMB), "times its size"),
        ("a.zip", lambda: zipped({"a.json": ARRAY}, zipfile.ZIP_BZIP2), "other than deflate"),
        ("a.zip", lambda: zipped({"a.json": ARRAY})[:-30], "cut off"),
        ("a.zip", lambda: zipped({"d/" * 99 + "a.json": ARRAY}), "nest over"),
        ("a.json", lambda: "[" * 1_000_000, "too deep"),
        ("a.jsonl", lambda: '{"type": "user", "message": {"content": "Hi"}}' + "\n" * 200_000, "blank lines"),
        ("a.json", lambda: f"[{CHATS[0]}{', 1' * 5000}]", "given up"),
    ],
)
def test_limits_are_met_with_their_cause(tmp_path, monkeypatch, name, make, cause):
    monkeypatch.setattr(limits, "EXPANSION_FLOOR", limits.MB)
    assert cause in Read(write(tmp_path / name, make())).causes[-1]


def test_a_giant_message_or_conversation_costs_only_itself(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MESSAGE_CHARACTERS", 100)
    monkeypatch.setattr(limits, "CONVERSATION_CHARACTERS", 2 * limits.MB)
    chats = [chatgpt_chat("a", "small", "x" * 101), chatgpt_chat("b", "x" * 9_000_000), chatgpt_chat("c", "after")]
    read = Read(write(tmp_path / "a.json", chats))
    assert read.texts == ["small", "after"]
    assert ["limit" in cause for cause in read.causes] == [True, True]


def test_memory_does_not_grow_with_the_file(tmp_path):
    def peak(count):
        path = write(tmp_path / "a.json", [chatgpt_chat(str(n), "word " * 10_000) for n in range(count)])
        tracemalloc.start()
        assert sum(1 for _ in read_path(path)) == count + 1
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(600) < 1.3 * peak(100)


ODD_VALUES = [
    None,
    True,
    -1,
    1e400,
    10**30,
    "",
    "0001-01-01T00:00:00+23:00",
    "\ud800",
    [],
    [None],
    [[]],
    {},
    [{}],
    {"a": []},
]
JSON_SAMPLES = sorted(path for path in SAMPLES.rglob("*.json*") if path.name[0] != "." and path.stat().st_size > 400)
ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "25"))


def places_in(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places_in(value[key])


@pytest.mark.parametrize("sample", JSON_SAMPLES, ids=lambda path: str(path.relative_to(SAMPLES))[:30])
def test_fuzz_fields_of_any_type_are_read_or_explained(tmp_path, sample):
    text, chance = sample.read_text(encoding="utf-8"), random.Random(sample.name)
    for _ in range(ROUNDS):
        value = [json.loads(line) for line in text.splitlines()] if sample.suffix == ".jsonl" else json.loads(text)
        for holder, key in chance.sample(list(places_in(value)), 4):
            holder[key] = chance.choice(ODD_VALUES)
        read = Read(write(tmp_path / sample.name, value))
        assert not [cause for cause in read.causes if "cannot be read" in cause]
        assert all(isinstance(m.text, str) and isinstance(m.speaker, str) and m.text.strip() for m in read.messages)


@pytest.mark.parametrize(
    "sample", [*JSON_SAMPLES, *sorted(SAMPLES.glob("text/[a-z]*"))], ids=lambda path: path.name[:20]
)
def test_fuzz_damaged_bytes_are_read_or_explained(tmp_path, sample):
    chance = random.Random(sample.name)
    for _ in range(ROUNDS):
        data = bytearray(sample.read_bytes())
        for _ in range(chance.randint(1, 4)):
            at = chance.randrange(len(data))
            data[at : at + chance.choice((0, 1, 40))] = chance.choice(
                (b"", b'"', b"{", b"]", b"\\", b"\n", chance.randbytes(3))
            )
        read = Read(write(tmp_path / sample.name, bytes(data)))
        assert read.items
        assert not [cause for cause in read.causes if "cannot be read" in cause]


@pytest.mark.parametrize(("encoding", "text"), [("cp1252", "Très bien"), ("gbk", "我们改用电窑。")])
def test_json_in_an_older_encoding_is_refused_by_name(tmp_path, encoding, text):
    chats = [chatgpt_chat("a", text), chatgpt_chat("b", "plain")]
    lines = [{"type": "user", "message": {"content": content}} for content in (text, "plain")]
    write(tmp_path / "x/a.json", json.dumps(chats, ensure_ascii=False).encode(encoding))
    write(
        tmp_path / "x/b.jsonl", "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines).encode(encoding)
    )
    read = Read(tmp_path / "x")
    assert (
        read.texts == ["plain", "plain"] and ["save the file as UTF-8" in cause for cause in read.causes] == [True] * 2
    )
