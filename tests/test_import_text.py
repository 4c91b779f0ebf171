"""Text and Markdown transcripts, and `palace split`."""

import pytest
from importing import Read, write
from support import SAMPLES

BANNER = " ▐▛███▜▌   Claude Code v2.1.0\n  ▘▘ ▝▝    ~/code/kiln\n\n"
CAPTURE = (SAMPLES / "text/terminal.txt").read_text(encoding="utf-8")


def turns(tmp_path, content):
    return [(m.speaker, m.text) for m in Read(write(tmp_path / "chat.md", content)).messages]


@pytest.mark.parametrize(
    ("user", "assistant"),
    [
        ("User: ", "Assistant: "),
        ("**User:** ", "**Claude**: "),
        ("**human**\n\n", "**assistant**\n\n"),
        ("[user]: ", "[assistant]: "),
        ("## You\n\n", "## ChatGPT\n\n"),
        ("### User (02:28:20)\n", "### Assistant (02:28:26)\n"),
        ("## 👤 User 1\n", "## 🤖 Assistant 1\n"),
        ("### 1. Human\n", "### 2. AI\n"),
        ("You said:\n", "ChatGPT said:\n"),
        ("用户：", "助手："),
    ],
)
def test_speaker_labels(tmp_path, user, assistant):
    reply = "Like so:\n\n```\nUser: quoted\n```\n\n    indented\nNote: this stays"
    read = Read(write(tmp_path / "chat.txt", f"{user}How?\n\n---\n\n{assistant}{reply}\n"))
    assert [(m.role, m.text, m.time) for m in read.messages] == [("user", "How?", None), ("assistant", reply, None)]


def test_named_people_with_times(tmp_path):
    text = "[2026-03-02 09:00] Ana: Hi\n[09:05] Bo: Hello\n[2:10 PM] Ana: Kiln is on\n[14:11] Bo: Good\n"
    read = Read(write(tmp_path / "chat.txt", text))
    assert [(m.role, m.speaker, f"{m.time:%d %H:%M}") for m in read.messages[1:3]] == [
        ("person", "Bo", "02 09:05"),
        ("person", "Ana", "02 14:10"),
    ]


def test_quote_marks_make_a_transcript_only_throughout(tmp_path):
    assert turns(tmp_path, "> One?\nYes.\n\n> Two?\nNo.\n\n> Three?\nSo.\n")[:2] == [
        ("user", "One?"),
        ("assistant", "Yes."),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Notes\n\n> A quote\n\nText\n\n---\n\n> Another\n\nMore\n\n> A third\n\nEnd",
        "User: only one speaker\nUser: again",
        "Pros: cheap\nCons: slow\nPros: small\nCons: loud",
        "An example:\n```\nUser: hi\nAssistant: hello\n```",
        "We use Claude Code v2 here.",
        "[A link](https://a.example) opens this note.",
    ],
)
def test_unclear_structure_is_a_whole_document(tmp_path, text):
    assert turns(tmp_path, text) == [("", text)]


@pytest.mark.parametrize(
    ("encoding", "lines"),
    [
        ("gbk", ("用户：", "我们改用电窑。", "助手：", "好的。")),
        ("big5", ("使用者：", "我們改用電窯。", "助理：", "好的。")),
        ("gbk", ("User: ", "你好", "Assistant: ", "Hello")),
        ("cp1250", ("User: ", "Včera jsme přešli", "Assistant: ", "Hello")),
        ("cp1251", ("User: ", "Мы переехали в Казань", "Assistant: ", "Hello")),
        ("cp1252", ("User: ", "I don’t know – it’s late.", "Assistant: ", "Hello")),
        ("big5", ("User: ", "可以。", "Assistant: ", "Hello")),
        ("gbk", ("User: ", "資料庫會不會太慢", "Assistant: ", "Hello")),
        ("cp1252", ("User: ", "Café “São João”", "Assistant: ", "Très bien")),
    ],
)
def test_legacy_encodings(tmp_path, encoding, lines):
    assert turns(tmp_path, "{}{}\n{}{}\n".format(*lines).encode(encoding)) == [
        ("user", lines[1]),
        ("assistant", lines[3]),
    ]


def test_a_redraw_and_the_shell_s_prompt_add_nothing(tmp_path):
    first = "❯ Light it\n\n● Lit.\n\n"
    redraw = f"{BANNER}  ctrl+e to show 4 previous messages\n\n{first}❯ Thanks\n\n● Welcome.\n"
    box = f'{"─" * 20}\n❯ Try "this"\n{"─" * 20}\n  status\n❯ ls\nfile\n'
    assert [text for _, text in turns(tmp_path, BANNER + first + redraw + box)] == [
        "Light it",
        "Lit.",
        "Thanks",
        "Welcome.",
    ]


def test_a_continued_transcript_adds_only_its_new_turns(cli, tmp_path):
    start = "User: Hi\nAssistant: Hello\n"
    files = [
        write(tmp_path / f"{n}.txt", start + rest) for n, rest in enumerate(("", "User: Kiln?\n", "User: Clay?\n"))
    ]
    assert [cli("mine", file, "--json").json()["messages"] for file in files] == [2, 1, 1]
    assert all(word in cli("export", "drawers").out for word in ("Hello", "Kiln?", "Clay?"))


def test_a_changed_document_supersedes_but_its_namesake_does_not(cli, tmp_path):
    for name, text in (("a", "Fire at eight"), ("b", "Buy clay"), ("a", "Fire at nine sharp")):
        cli("mine", write(tmp_path / name / "notes.md", text))
    drawers = cli("export", "drawers").out
    assert ("eight" in drawers, "nine" in drawers, "clay" in drawers) == (False, True, True)


MARKDOWN = (
    "# One\n\nUser: Hi\n\nAI: Yes\n\n# A heading in a reply\n\nText\n\n# Two\nDate: 2026-03-02\n\nUser: So\n\nAI: No\n"
)


@pytest.mark.parametrize("text", [CAPTURE, MARKDOWN])
def test_split_writes_parts_that_join_back_and_mine_the_same(cli, tmp_path, text):
    original = write(tmp_path / "in/all.txt", text)
    assert len(cli("split", original, "--dry-run", "--json").json()["parts"]) == 2
    assert list(original.parent.iterdir()) == [original]
    assert [cli("split", original, "--output-dir", tmp_path / "out").code for _ in range(2)] == [0, 0]
    assert "".join(part.read_text(encoding="utf-8") for part in sorted((tmp_path / "out").iterdir())) == text
    assert original.read_text(encoding="utf-8") == text
    assert Read(tmp_path / "out").plain() == Read(original).plain()


def test_split_overwrites_nothing_and_names_what_it_cannot_read(cli, tmp_path):
    write(tmp_path / "all-002.txt", "Mine")
    result = cli("split", write(tmp_path / "all.txt", CAPTURE), tmp_path / "missing.txt")
    assert result.code == 1
    assert "all-002.txt exists" in result.err
    assert "missing.txt: No such file" in result.err
    assert not (tmp_path / "all-001.txt").exists()


def test_labels_in_bold_italics(tmp_path):
    assert Read(write(tmp_path / "a.md", "_**User**_\n\nHi\n\n---\n\n_**Assistant**_\n\nHello")).texts == [
        "Hi",
        "Hello",
    ]


@pytest.mark.parametrize("text", ["Hi\x00", "\x1b[1mH\x1b[0m\x1b[1mi\x1b[0m"])
def test_a_stray_nul_or_colour_codes_do_not_make_a_file_binary(tmp_path, text):
    assert turns(tmp_path, f"User: {text} {'How hot is the kiln? ' * 9}\nAssistant: 你好\n")[1] == ("assistant", "你好")
