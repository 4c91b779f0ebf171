"""Project folders."""

import json
import os
import shutil

import pytest
from importing import Read, chatgpt_chat, write

from palace.formats.records import Owner


def tree(root, files):
    for name, content in files.items():
        write(root / name, content)
    return root


def test_what_is_read_and_where_it_is_filed(tmp_path):
    root = tree(
        tmp_path / "kiln",
        {
            ".git/info/exclude": "local.md\n",
            ".gitignore": "build/\n*.tmp\n[\n",
            "docs/.gitignore": "/draft.md\n!keep.tmp\n",
            **dict.fromkeys(("README.md", "src/kiln/auth/oauth/deep/a.py", "docs/keep.tmp", "docs/x/draft.md"), "text"),
            **dict.fromkeys(("local.md", "a.tmp", "build/a.py", "docs/draft.md", "node_modules/a/a.js"), "ignored"),
            **dict.fromkeys((".env", "deploy/id_rsa", "tls.pem", "secrets.yaml", "uv.lock", "data.json"), "skipped"),
            "logo.png": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
            "huge.sql": "x" * 2_000_000,
        },
    )
    (root / "link.md").symlink_to(write(tmp_path / "private.md", "outside"))
    read = Read(root)
    assert {chat.title: chat.room for chat in read.chats} == {
        "README.md": "general",
        "docs/keep.tmp": "docs",
        "docs/x/draft.md": "docs/x",
        "src/kiln/auth/oauth/deep/a.py": "auth/oauth",
    }
    assert {(chat.wing, chat.kind) for chat in read.chats} == {("kiln", "document")}
    assert set(read.skipped) == {"key file", "generated file", "data file", "binary file", "project file over 1 MB"}


def test_a_folder_in_a_repository_honours_the_gitignore_above(tmp_path):
    tree(tmp_path / "r", {".git/HEAD": "", ".gitignore": "docs/no.md\n", "docs/no.md": "no", "docs/yes.md": "yes"})
    assert Read(tmp_path / "r/docs").texts == ["yes"]


@pytest.mark.parametrize("given", ["kiln", "kiln/fire.py"])
def test_a_changed_file_supersedes_its_old_drawers(cli, tmp_path, given):
    file = write(tmp_path / "kiln/fire.py", "HOUR = 'eight'")
    os.utime(file, (1e9, 1e9))
    cli("mine", tmp_path / given)
    write(file, "HOUR = 'nine'")
    assert cli("mine", tmp_path / given, "--json").json()["messages"] == 1
    drawers = cli("export", "drawers").out
    assert ("eight" in drawers, "nine" in drawers) == (False, True)


def test_namesakes_do_not_collide_and_copies_do(tmp_path):
    first, second = (write(tmp_path / name / "app/main.py", name).parent for name in "ab")
    copy = shutil.copytree(first, tmp_path / "c/app")
    assert Read(copy).chats[0].id == Read(first).chats[0].id != Read(second).chats[0].id
    for root, url in ((first, "git@git.example:ana/app.git"), (second, "https://git.example/ana/app")):
        write(root / ".git/config", f'[remote "origin"]\n\turl = {url}\n')
    assert Read(first).chats[0].id == Read(second).chats[0].id


def test_projects_side_by_side_are_wings_and_their_test_data_is_no_chat(tmp_path):
    files = {
        "a/go.mod": "module a",
        "a/data/conversations.json": [chatgpt_chat("c", "hi")],
        "b/.git/HEAD": "",
        "b/b.py": "b",
    }
    assert [(chat.source, chat.wing) for chat in Read(tree(tmp_path / "code", files)).chats] == [
        ("project", "a"),
        ("project", "b"),
    ]


def test_a_script_beside_an_export_does_not_hide_it(tmp_path):
    write(tmp_path / "export/conversations.json", [chatgpt_chat("c", "hi")])
    shutil.make_archive(tmp_path / "downloads/export", "zip", tmp_path / "export")
    assert Read(tree(tmp_path / "downloads", {"a.py": "a", "b.py": "b"})).texts == ["hi"]


def test_the_mode_forces_the_choice(tmp_path):
    root = tree(tmp_path / "x", {"chat.md": "User: Hi\nAI: Hello"})
    assert [chat.source for chat in Read(root, mode="projects").chats] == ["project"]
    write(root / "setup.py", "setup()")
    assert Read(root, mode="convos").texts == ["Hi", "Hello"]


def test_the_palace_is_not_mined_into_itself(tmp_path):
    root = tree(tmp_path / "x", {"a.py": "a", "memory-store/identity.txt": "Me"})
    assert Read(root, ignore=root / "memory-store").texts == ["a"]


def drawer_texts(cli):
    return sorted(json.loads(line)["text"] for line in cli("export", "drawers").out.splitlines())


def test_a_deleted_file_is_superseded_until_it_comes_back_however_old(cli, store, tmp_path):
    root = tree(tmp_path / "kiln", {"a.py": "kept", "fire/b.py": "moved away", "c.py": "emptied"})
    cli("mine", root)
    (root / "fire").rename(tmp_path / "fire")
    write(root / "c.py", "")
    assert cli("mine", root).out.startswith("Updated 2 conversations; 1 unchanged")
    assert drawer_texts(cli) == ["kept"]
    assert store.db.execute("SELECT count(*) FROM messages WHERE text = 'moved away'").fetchone() == (1,)
    assert cli("mine", root, "--json").json()["added"] == 0
    (tmp_path / "fire").rename(root / "fire")
    cli("mine", root)
    assert drawer_texts(cli) == ["kept", "moved away"]


def test_an_empty_folder_or_an_older_copy_supersedes_nothing(tmp_path):
    root = tree(tmp_path / "kiln", {"a.py": "a", "b.py": "b"})
    first = Read(root, mode="projects")
    assert Read(tree(tmp_path / "old/kiln", {"a.py": "a"}), first).texts == ["a"]
    root.rename(tmp_path / "unmounted")
    root.mkdir()
    assert Read(root, first, mode="projects").chats == []


@pytest.mark.parametrize("mark", ["pyproject.toml", ".git/HEAD"])
def test_an_export_at_the_top_of_a_project_is_mined_with_it(tmp_path, mark):
    files = {mark: "", "src/a.py": "code", "conversations.json": [chatgpt_chat("c", "hi")], "chat.html": "<html>hi"}
    read = Read(tree(tmp_path / "kiln", files))
    assert [(chat.source, chat.wing) for chat in read.chats] == [("chatgpt", ""), ("project", "kiln")]


@pytest.mark.parametrize("name", ["conversations.json", "users.json"])
def test_a_file_that_only_resembles_an_export_does_not_hide_a_project(tmp_path, name):
    read = Read(tree(tmp_path / "kiln", {"go.mod": "", "a.go": "code", name: [{"uuid": "1", "full_name": "Test"}]}))
    assert (read.texts, read.failures, read.of(Owner)) == (["code"], [], [])


def test_an_export_deep_in_a_project_is_named_once_and_mined_by_its_own_path(tmp_path, caplog):
    export = {"old/gpt/conversations.json": [chatgpt_chat("c", "hi")], "old/gpt/chat.html": "<html>hi"}
    root = tree(tmp_path / "kiln", {".git/HEAD": "", "a.py": "code", **export})
    shutil.make_archive(root / "old/copy", "zip", root / "old/gpt")
    first = Read(root)
    assert (first.texts, Read(root, first).skipped) == (["code"], ["export inside a project"] * 2)
    assert [record.args for record in caplog.records] == [(str(root / "old/copy.zip"),), (str(root / "old/gpt"),)]
    assert Read(root / "old").texts == ["hi", "hi"]


def test_a_folder_of_downloads_gives_its_chats_and_not_other_peoples_files(tmp_path):
    files = {"package.json": {}, "gpt/conversations.json": [chatgpt_chat("c", "hi")], "b.zip.crdownload": b"PK\3\4"}
    root = tree(tmp_path / "Downloads", {**files, "a.json": '{"a": 1, // note\n}', "recovery-codes.txt": "1234"})
    tree(tmp_path / "library", {"setup.py": "setup()", "README.md": "A library", "talk.md": "User: Hi\nAI: Hello"})
    shutil.copy(shutil.make_archive(root / "library", "zip", tmp_path / "library"), root / "slides.numbers")
    read = Read(root)
    assert (read.texts, read.failures) == (["Hi", "Hello", "hi"], [])
    assert "A library" in Read(root / "library.zip").texts
