"""data-samples: each reads as its expected output says. `python tests/importing.py` writes those again."""

import json
import shutil
import subprocess
import sys

import pytest
from importing import SAMPLE_FOLDERS, Read, expected_file
from support import ROOT, SAMPLES

from palace.formats.records import Unchanged

each_sample = pytest.mark.parametrize("folder", SAMPLE_FOLDERS, ids=lambda folder: folder.name)


@each_sample
def test_a_sample_reads_as_expected(folder):
    assert Read(folder).plain() == json.loads(expected_file(folder).read_text(encoding="utf-8"))


def test_the_samples_read_together_as_they_do_alone():
    assert Read(SAMPLES).plain() == [item for folder in SAMPLE_FOLDERS for item in Read(folder).plain()]


@each_sample
def test_a_zip_reads_like_its_folder(folder, tmp_path):
    assert (
        Read(shutil.make_archive(tmp_path / "any name", "zip", folder.parent, folder.name)).plain()
        == Read(folder).plain()
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_other_encodings_and_crlf_read_like_clean_files(encoding, tmp_path):
    copy = shutil.copytree(SAMPLES, tmp_path / "copy", ignore=shutil.ignore_patterns("mempalace", "project"))
    clean = Read(copy).plain()
    for file in copy.rglob("*"):
        if file.is_file():
            file.write_bytes(file.read_text(encoding="utf-8").replace("\n", "\r\n").encode(encoding))
    assert Read(copy).plain() == clean


def test_mining_again_from_anywhere_adds_nothing(cli, tmp_path):
    first = cli("mine", SAMPLES, "--json")
    assert (first.code, first.json()["failed"]) == (0, [])
    drawers = cli("export", "drawers").out
    copy = shutil.copytree(SAMPLES, tmp_path / "copy")
    for path in (SAMPLES, copy, shutil.make_archive(tmp_path / "all", "zip", copy)):
        again = cli("mine", path, "--json")
        assert (again.code, again.json()["messages"]) == (0, 0)
    assert sorted(cli("export", "drawers").out.split("\n")) == sorted(drawers.split("\n"))
    assert "TimescaleDB" in drawers
    assert "keeps bees" not in drawers


def test_unchanged_input_is_not_opened(monkeypatch):
    first, opened = Read(SAMPLES), []
    monkeypatch.setattr("palace.importers.common.tree._open", lambda path: opened.append(path) or open(path, "rb"))  # noqa: SIM115
    again = Read(SAMPLES, after=first)
    assert [path for path in opened if not path.endswith((".gitignore", "exclude"))] == []
    assert {type(item) for item in again.items} == {Unchanged}
    assert sum(item.conversations for item in again.items) == len(first.chats)


def test_the_walk_loads_no_importer_before_it_needs_one():
    code = "import sys, palace.importers.common.dispatch.read_path; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert not {
        "palace.importers.common.dispatch.recognising",
        "palace.importers.common.dispatch.readers",
        "zipfile",
        "pathspec",
    } & set(loaded.split())


def test_every_public_export_reads_without_failure(shared):
    read = Read(shared / "data/exports")
    assert read.failures == []
    assert {chat.source for chat in read.chats} == {
        "chatgpt",
        "claude",
        "slack",
        "claude-code",
        "codex",
        "gemini",
        "text",
    }
    assert not [text for text in read.texts if "\ue200" in text or "<system-reminder>" in text or "†" in text]
