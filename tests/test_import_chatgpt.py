"""ChatGPT exports."""

import json

import pytest
from importing import Read, chatgpt_chat, chatgpt_node, write

from palace.importers.chatgpt.markup import plain_reply


def read_nodes(tmp_path, *nodes, **fields):
    chat = {"id": "c", "create_time": 1_700_000_000, "mapping": {node["id"]: node for node in nodes}, **fields}
    return Read(write(tmp_path / "chat.json", chat))


BRANCHES = (
    chatgpt_node("q", None, "user", "question", create_time=1_700_000_001),
    chatgpt_node("late", "q", "assistant", "second try", create_time=1_700_000_009),
    chatgpt_node("early", "q", "assistant", "first try", create_time=1_700_000_002),
)


@pytest.mark.parametrize(("current", "live"), [("early", "first try"), (None, "second try"), ("gone", "second try")])
def test_the_live_branch_is_the_current_or_else_the_newest(tmp_path, current, live):
    read = read_nodes(tmp_path, *BRANCHES, current_node=current)
    assert read.texts == ["question", live]
    assert len(read.messages) == 3


def test_a_loop_or_a_missing_parent_hides_nothing(tmp_path):
    loop = [chatgpt_node("a", "b", "user", "one"), chatgpt_node("b", "a", "assistant", "two")]
    read = read_nodes(tmp_path, *loop, chatgpt_node("c", "gone", "user", "three"), current_node="c")
    assert sorted(read.texts) == ["one", "three", "two"]


def test_nodes_with_no_parents_go_by_their_children_or_their_order(tmp_path):
    answer, question = chatgpt_node("a", None, "assistant", "two"), chatgpt_node("q", None, "user", "one")
    assert read_nodes(tmp_path, question, answer).texts == ["one", "two"]
    assert read_nodes(tmp_path, answer, question | {"children": ["a"]}).texts == ["one", "two"]


def test_a_missing_time_comes_from_the_message_before_and_then_the_chat(tmp_path):
    first, third = chatgpt_node("a", None, "user", "one"), chatgpt_node("c", "b", "user", "three")
    read = read_nodes(tmp_path, third, chatgpt_node("b", "a", "assistant", "two", create_time=1_700_000_050), first)
    assert [(m.text, m.time.timestamp() % 100) for m in read.messages] == [("one", 0), ("two", 50), ("three", 50)]


def test_a_canvas_and_upload_names_are_kept_and_unknown_content_is_counted(tmp_path):
    canvas = json.dumps({"name": "Plan", "type": "document", "content": "Step one"})
    read = read_nodes(
        tmp_path,
        chatgpt_node("a", None, "user", "", metadata={"attachments": [{"name": "rota.pdf"}]}),
        chatgpt_node("b", "a", "assistant", canvas, recipient="canmore.create_textdoc"),
        chatgpt_node("c", "b", "assistant", "hidden", metadata={"is_visually_hidden_from_conversation": True}),
        chatgpt_node("d", "c", "assistant", "", content={"content_type": "hologram"}),
    )
    assert [(m.kind, m.name, m.text) for m in read.messages] == [
        ("speech", "", "[file: rota.pdf]"),
        ("artifact", "Plan", "Step one"),
    ]
    assert read.skipped == [
        "upload that is not text, or not in the export",
        "text that a service or client added",
        "unknown ChatGPT content hologram",
    ]


@pytest.mark.parametrize(
    ("stored", "plain"),
    [
        ("It rains. \ue200cite\ue202turn0search1\ue202turn0news2\ue201 Stay in.", "It rains. Stay in."),
        ('Visit \ue200entity\ue202["city","Porto",0]\ue201 soon.', "Visit Porto soon."),
        ("\ue203Quoted prose\ue204 stays.", "Quoted prose stays."),
        ("Cut off \ue200cite\ue202turn0search1", "Cut off "),
        ("【重要】见上文【3†source】。", "【重要】见上文。"),
        ('Here:\n:::writing{id="1"}\nDear Ana,\n:::\nDone', "Here:\nDear Ana,\nDone"),
    ],
)
def test_markup_is_resolved(stored, plain):
    assert plain_reply(stored) == plain


def test_every_shard_is_read_past_an_empty_shell_and_no_side_file_is(tmp_path):
    write(tmp_path / "x/conversations-000.json", [{"id": "shell", "title": None}, chatgpt_chat("a", "one")])
    write(tmp_path / "x/conversations-001.json", [chatgpt_chat("b", "two")])
    for name in ("file-Ab12Cd-chat.txt", "user-Ab12Cd34/notes.md", "file_0000ab.dat", "summary.md", "extra/notes.md"):
        write(tmp_path / "x" / name, "An upload.")
    read = Read(tmp_path / "x")
    assert (read.texts, read.failures) == (["one", "two"], [])


def test_a_newer_export_adds_only_what_is_new_and_an_older_removes_nothing(cli, tmp_path):
    old = write(tmp_path / "old/conversations.json", [chatgpt_chat("a", "Which kiln?", "The gas one.")])
    new = write(tmp_path / "new/conversations.json", [chatgpt_chat("a", "Which kiln?", "The gas one.", "Why that?")])
    assert [cli("mine", path, "--json").json()["messages"] for path in (old, new)] == [2, 1]
    cli("mine", write(tmp_path / "older/conversations.json", old.read_bytes()))
    assert "Why that?" in cli("export", "drawers").out


def test_a_message_of_another_shape_is_kept_or_counted(tmp_path):
    chat = chatgpt_chat("c", "", "", "")
    shapes = [{"content": "A string"}, {"author": "assistant", "content": ["A list"]}, {"author": {"role": "critic"}}]
    for node, shape in zip(chat["mapping"].values(), shapes, strict=True):
        node["message"] |= shape
    read = Read(write(tmp_path / "conversations.json", [chat]))
    assert (read.texts, read.skipped) == (["A string", "A list"], ["unknown ChatGPT role critic"])


def test_a_canvas_may_share_its_line_with_its_fences(tmp_path):
    reply = ':::writing{subject="a } b"} Dear {name}, hello :::\nAnd :::'
    read = Read(write(tmp_path / "conversations.json", [chatgpt_chat("c", "Write", reply)]))
    assert read.texts[1] == "Dear {name}, hello\nAnd :::"


def marker(*parts):
    return "\ue200" + "\ue202".join(parts) + "\ue201"


def test_a_marker_that_stands_for_words_leaves_them_and_a_citation_none():
    shop, cited = marker("product", "p1"), marker("cite", "turn0search1")
    references = [{"matched_text": shop, "alt": "Kiln 9"}, {"matched_text": cited, "alt": "([a](https://a.example))"}]
    text = f"Get {shop} at {marker('url', 'Potters', 'https://p.example')}. {cited}"
    assert plain_reply(text, references) == "Get Kiln 9 at Potters."


def test_reports_canvas_edits_and_uploaded_prose_are_kept(tmp_path):
    report = chatgpt_node("r", None, "assistant", f"Gas is cheaper.{marker('cite', 'x')}")["message"]
    widget = {"chatgpt_sdk": {"widget_state": json.dumps({"report_message": report})}}
    uploads = {"file_1": "Pasted text.txt", "file-2": "notes.md", "file_3": "recovery-codes.txt", "file_4": "a.csv"}
    for name in ("file_1.dat", "file-2-notes.md", "file_3.dat", "file_4.dat"):
        write(tmp_path / name, f"Text of {name}\n")
    read = read_nodes(
        tmp_path,
        chatgpt_node(
            "a", None, "user", "See", metadata={"attachments": [{"id": k, "name": v} for k, v in uploads.items()]}
        ),
        chatgpt_node("b", "a", "tool", "", metadata=widget),
        chatgpt_node(
            "c", "b", "assistant", '{"updates": [{"replacement": "New end"}]}', recipient="canmore.update_textdoc"
        ),
        chatgpt_node("d", "c", "assistant", "Done", metadata={"aside": "Words that nobody reads yet."}),
    )
    assert [(m.kind, m.text) for m in read.messages[1:]] == [
        ("attachment", "Text of file_1.dat"),
        ("attachment", "Text of file-2-notes.md"),
        ("artifact", "Gas is cheaper."),
        ("artifact", "New end"),
        ("speech", "Done"),
    ]
    assert read.skipped == ["upload that is not text, or not in the export", "unread ChatGPT field aside"]


PROFILE, WISH = "Preferred name: Ana\nRole: Potter", "Put code in ```fences``` please."


@pytest.mark.parametrize(
    "fields",
    [
        {"content": {"content_type": "user_editable_context", "user_profile": PROFILE, "user_instructions": WISH}},
        {"content": {"content_type": "user_editable_context",
                     "user_profile": f"The user provided the following information.\nUser profile:\n```{PROFILE}```",
                     "user_instructions": f"How to reply:\n```Follow the instructions below naturally.\n{WISH}```"}},
        {"metadata": {"user_context_message_data": {"about_user_message": PROFILE, "about_model_message": WISH}}},
    ],
)  # fmt: skip
def test_the_profile_keeps_its_lines_and_loses_its_boilerplate(tmp_path, fields):
    read = read_nodes(tmp_path, chatgpt_node("a", None, "system", "", **fields))
    assert [(m.role, m.kind, m.text) for m in read.messages] == [("user", "instructions", f"{PROFILE}\n\n{WISH}")]


def test_each_saved_memory_is_kept_once_with_its_date(tmp_path):
    lists = ["1. [2024-05-01]. Has a kiln.", "1. [2024-05-01]. Has a kiln.\n\n2. [2024-06-02]. Lives in Porto."]
    contents = [{"content_type": "model_editable_context", "model_set_context": text} for text in lists]
    read = read_nodes(
        tmp_path, *(chatgpt_node(f"n{n}", None, "assistant", "", content=c) for n, c in enumerate(contents))
    )
    assert [(m.kind, m.text, m.time.month) for m in read.messages] == [
        ("memory", "Has a kiln.", 5),
        ("memory", "Lives in Porto.", 6),
    ]
