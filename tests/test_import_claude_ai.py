"""claude.ai exports."""

from importing import Read, write

from palace.formats.records import Owner


def read_messages(tmp_path, *messages, **fields):
    chat = {"uuid": "c", "created_at": "2026-01-01T00:00:00Z", "chat_messages": list(messages), **fields}
    return Read(write(tmp_path / "conversations.json", [chat]))


def said(key, sender, text, **fields):
    return {"uuid": key, "sender": sender, "text": text, **fields}


def test_the_stated_leaf_beats_the_newest(tmp_path):
    tries = [
        said(key, "assistant", key, parent_message_uuid="q", created_at=f"2026-01-01T00:00:0{n}Z")
        for n, key in enumerate(("first", "second"))
    ]
    assert read_messages(tmp_path, said("q", "human", "?"), *tries).texts == ["?", "second"]
    assert read_messages(tmp_path, said("q", "human", "?"), *tries, current_leaf_message_uuid="first").texts == [
        "?",
        "first",
    ]


def test_without_links_the_array_gives_the_order(tmp_path):
    messages = [said(key, "human", key, parent_message_uuid=None) for key in "cab"]
    assert read_messages(tmp_path, *messages).texts == ["c", "a", "b"]


def test_blocks_beat_the_flat_text_which_loses_its_notice(tmp_path):
    blocks = [{"type": "injected_prompt_block", "prompt": "Today is"}, {"type": "voice_note", "transcript": "Spoken"}]
    flat = "Before\n```\nThis block is not supported on your current device yet.\n```\n\nAfter"
    read = read_messages(tmp_path, said("a", "human", "Today is Spoken", content=blocks), said("b", "assistant", flat))
    assert read.texts == ["Spoken", "Before\nAfter"]


def test_a_pasted_document_is_an_attachment_and_a_created_file_is_replayed(tmp_path):
    calls = [
        {"type": "tool_use", "name": "create_file", "input": {"path": "/out/a.md", "file_text": "red door"}},
        {
            "type": "tool_use",
            "name": "str_replace",
            "input": {"path": "/out/a.md", "old_str": "red", "new_str": "blue"},
        },
    ]
    pasted = said("a", "human", "", attachments=[{"file_name": "", "extracted_content": "I am not the user."}])
    read = read_messages(tmp_path, pasted, said("b", "assistant", "", content=calls))
    assert [(m.kind, m.name, m.text) for m in read.messages] == [
        ("attachment", "", "I am not the user."),
        ("artifact", "a.md", "blue door"),
    ]


def test_the_split_export_has_projects_and_memories_as_objects(tmp_path):
    write(
        tmp_path / "x/projects/p1.json",
        {"uuid": "p1", "name": "Kiln", "docs": [{"filename": "a.md", "content": "Cone 6"}]},
    )
    write(tmp_path / "x/projects/p2.json", {"uuid": "p2", "is_starter_project": True, "docs": [{"content": "Guide"}]})
    memory = {"project_memories": {"p1": "Fires on Mondays"}, "memory_files": [{"path": "/me.md", "content": "Potter"}]}
    write(tmp_path / "x/memories/m.json", memory)
    read = Read(tmp_path / "x")
    assert [(m.kind, m.text) for m in read.messages] == [
        ("memory", "Fires on Mondays"),
        ("memory", "Potter"),
        ("speech", "Cone 6"),
    ]
    assert read.chats[-1].group == "Kiln"


def test_only_a_sole_account_holder_is_the_owner(tmp_path):
    people = [{"uuid": name, "full_name": name, "email_address": "a@b.example"} for name in ("Ana", "Bo")]
    assert Read(write(tmp_path / "users.json", people[:1])).of(Owner) == [Owner("Ana")]
    assert Read(write(tmp_path / "users.json", people)).of(Owner) == []


def test_a_manifest_alone_says_to_download_the_parts(tmp_path):
    write(tmp_path / "x/manifest-1.json", {"data_files": [{"export_url": "https://claude.example/private"}]})
    (cause,) = Read(tmp_path / "x").causes
    assert "download" in cause
    assert "https" not in cause


def test_inline_artifacts_lose_their_tags_and_keep_their_last_version(tmp_path):
    tagged = '<antThinking>Hm.</antThinking>\n<antArtifact identifier="p" title="A &amp; B">\n{}\n</antArtifact>'
    notice = "```\nViewing artifacts created via the Analysis Tool is not supported here.\n```"
    replies = (
        said("a", "assistant", tagged.format("Old")),
        said("b", "assistant", f"See\n{notice}\nthis\n{tagged.format('New')}"),
    )
    read = read_messages(tmp_path, *replies, said("c", "human", tagged))
    assert [(m.kind, m.name, m.text) for m in read.messages if not m.superseded] == [
        ("speech", "", "See\nthis"),
        ("artifact", "A & B", "New"),
        ("speech", "", tagged),
    ]


def test_drafts_cards_and_saved_memories_are_kept_and_the_rest_is_counted(tmp_path):
    tools = {
        "message_compose_v2": {"variants": [{"subject": "Clay", "body": "Dear Bo,"}, {"body": "Bo!"}]},
        "recipe_display_v0": {"title": "Slip", "steps": [{"id": "s1", "content": "Add water."}]},
        "memory_user_edits": {"command": "add", "control": "User is a potter"},
        "web_search": {"query": "clay"},
    }
    blocks = [{"type": "tool_use", "name": name, "input": given} for name, given in tools.items()]
    read = read_messages(tmp_path, said("a", "assistant", "", content=blocks, aside="Words that nobody reads yet."))
    assert read.texts == ["Subject: Clay\n\nDear Bo,", "Bo!", "Slip\nAdd water.", "User is a potter"]
    assert read.messages[-1].kind == "memory"
    assert read.skipped == ["unread claude.ai field aside", "tool call or its output"]
