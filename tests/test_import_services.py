"""The exports of DeepSeek and Grok, and those that palace only recognises."""

import json
import shutil

import pytest
from importing import Read, write
from support import SAMPLES

DEEPSEEK = json.loads((SAMPLES / "deepseek/conversations.json").read_text(encoding="utf-8"))[0]
ACTIVITY = {
    "header": "Gemini Apps",
    "title": "Prompted hi",
    "time": "2026-01-01T00:00:00Z",
    "products": ["Gemini Apps"],
}


def test_deepseeks_two_layouts_give_the_same_chat(tmp_path):
    messages = [
        node["message"] | {"id": int(key), "parent_id": None if node["parent"] == "root" else int(node["parent"])}
        for key, node in DEEPSEEK["mapping"].items()
        if node["message"]
    ]
    chat = {key: value for key, value in DEEPSEEK.items() if key != "mapping"} | {"messages": messages}
    write(tmp_path / "export/chat_sessions/a.json", chat)
    write(tmp_path / "export/chat_sessions/a_files/upload.md", "Somebody else's notes.")
    read = Read(tmp_path / "export")
    assert read.messages == Read(SAMPLES / "deepseek").messages
    assert "folder of uploads" in read.skipped


def test_deepseek_keeps_uploads_and_counts_what_is_new(tmp_path):
    fragments = [
        {"type": "FILE", "files": [{"file_name": "plan.txt", "content": "Sow in March."}]},
        {"type": "REQUEST", "content": "Is [citation:1] right?"},
        {"type": "HOLOGRAM", "content": "?"},
    ]
    chat = {"id": "a", "messages": [{"id": 1, "fragments": fragments, "aside": "words in a new field"}]}
    read = Read(write(tmp_path / "a.json", chat))
    assert [(m.kind, m.text) for m in read.messages] == [
        ("speech", "Is [citation:1] right?\n\n[file: plan.txt]"),
        ("attachment", "Sow in March."),
    ]
    assert read.skipped == ["unknown DeepSeek field aside", "unknown DeepSeek fragment HOLOGRAM"]


def grok_chat(key, *texts, **head):
    responses = [
        {
            "_id": f"r{n}",
            "sender": ("human", "ASSISTANT")[n % 2],
            "message": text,
            "create_time": "2025-03-01T10:00:00Z",
        }
        for n, text in enumerate(texts)
    ]
    return {"conversation": {"id": key, **head}, "responses": [{"response": response} for response in responses]}


def test_grok_without_parents_keeps_its_order_and_leaves_out_private_chats(tmp_path):
    chats = [grok_chat("a", "One", "Two", "Three", "Four"), grok_chat("b", "Hush", temporary=True)]
    read = Read(write(tmp_path / "grok.json", {"conversations": chats}))
    assert (read.texts, read.skipped, read.causes) == (["One", "Two", "Three", "Four"], ["marked do-not-remember"], [])
    assert read.messages[0].time.isoformat() == "2025-03-01T10:00:00+00:00"


def test_grok_is_streamed_so_a_large_or_cut_off_export_gives_its_chats(tmp_path, monkeypatch):
    monkeypatch.setattr("palace.importers.common.limits.CONVERSATION_CHARACTERS", 100_000)
    text = json.dumps({"conversations": [grok_chat(str(n), "word " * 10_000) for n in range(30)]})
    read = Read(write(tmp_path / "grok.json", text[:-100]))
    assert len(read.chats) == 29
    assert len(read.causes) == 1 and "cut off" in read.causes[0]


@pytest.mark.parametrize(
    ("name", "content", "called"),
    [
        ("Takeout/My Activity/Gemini Apps/MyActivity.json", [ACTIVITY], "Gemini export from Google Takeout"),
        ("Takeout/我的活动/Gemini 应用/我的活动记录.html", "<html>hi</html>", "Gemini export from Google Takeout"),
        ("prompt.json", {"runSettings": {}, "chunkedPrompt": {"chunks": []}}, "Google AI Studio"),
        ("copilot-activity-history.csv", "Conversation,Time,Author,Message\n", "Microsoft Copilot"),
        ("events.jsonl", [{"type": "session.start", "data": {"copilotVersion": "1"}}], "Copilot CLI"),
        ("opencode/storage/session/p/ses_1.json", {"id": "ses_1", "projectID": "p"}, "OpenCode's older storage"),
    ],
)
def test_an_export_that_cannot_be_read_is_named(cli, tmp_path, name, content, called):
    file = write(tmp_path / "given" / name, content)
    if name.startswith("Takeout"):
        write(tmp_path / "given/Takeout/archive_browser.html", "<html></html>")
    for path in (file, tmp_path / "given", shutil.make_archive(tmp_path / "given", "zip", tmp_path / "given")):
        result = cli("mine", path, "--json")
        assert (result.code, result.json()["added"]) == (1, 0)
        assert called in result.err and "cannot read" in result.err
