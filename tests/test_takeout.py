"""`export` and `map` give the whole palace, and show chat text as text."""

import json
import re
import shutil

import pytest
from markdown_it import MarkdownIt
from playwright.sync_api import sync_playwright
from support import chat, remember

MARKUP = '<img src="pixel.png" onerror="document.title=1"> ![x](pixel.png) [[Secret]] </blockquote><script>x()</script>'


@pytest.fixture
def filled(store):
    code = "assistant: ```dataviewjs\nif (a < b) run()\n```\n- ```\n<b>unclosed"
    remember(
        store,
        chat("a", "2026-03-01", f"user: I work at Tidewell. {MARKUP}", code, title="../A: <b>", wing="work", room="db"),
        chat("b", "2026-03-01", "user: 我在上海开了一家面馆", title="../a: <B>", wing="家", room="db"),
    )
    return store


def lines(result):
    return [json.loads(line) for line in result.out.splitlines()]


def test_json_lines_have_the_documented_fields(cli, filled):
    drawers, closets = lines(cli("export", "drawers")), lines(cli("export", "closets"))
    assert MARKUP in drawers[0]["text"] and drawers[0]["date"] == "2026-03-01T00:00:00+00:00"
    assert {key for closet in closets for key in closet["drawer_ids"]} <= {drawer["id"] for drawer in drawers}
    assert [drawer["conversation_id"] for drawer in lines(cli("export", "drawers", "--wing", "家"))] == ["claude:b"]
    assert cli("export").code == 2


def test_the_messages_include_earlier_texts(cli, filled):
    remember(filled, chat("b", "2026-04-01", "user: 面馆关了"))
    exported = [
        (m["text"], m["superseded"]) for m in lines(cli("export", "messages")) if m["conversation_id"][-1] == "b"
    ]
    assert exported == [("我在上海开了一家面馆", True), ("面馆关了", False)]


def test_every_markdown_link_leads_to_a_note_and_chat_text_is_inert(cli, filled, tmp_path):
    vault = tmp_path / "vault"
    assert cli("export", "--markdown", vault).code == 0
    notes = {path.relative_to(vault).as_posix()[:-3]: path.read_text() for path in vault.rglob("*.md")}
    assert sum(name.startswith("conversations/") for name in notes) == 2
    links = [link for text in notes.values() for link in re.findall(r"(?<!\\)\[\[([^|\]#]+)(?:#(\w+))?", text)]
    assert len(links) > 8
    assert all(name in notes and (not heading or f"# {heading}" in notes[name]) for name, heading in links)
    html = MarkdownIt().render("\n\n".join(notes.values()))
    assert not re.search("<(img|script|b|a)[ >]|dataviewjs", html)
    assert "if (a &lt; b) run()" in html and "[[Secret]]" in html


def test_a_second_export_replaces_its_own_notes_and_no_others(cli, filled, tmp_path):
    vault = tmp_path / "vault"
    cli("export", "--markdown", vault)
    (vault / "mine.md").write_text("my own note")
    cli("export", "--markdown", vault, "--wing", "work")
    assert (vault / "mine.md").exists() and not (vault / "wings/家.md").exists()
    assert "holds other files" in cli("export", "--markdown", tmp_path).err


def test_an_empty_palace_has_a_map(cli, store, tmp_path):
    assert cli("map", "-o", tmp_path / "map.html").code == 0
    assert "Nothing has been mined yet" in (tmp_path / "map.html").read_text()


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
def test_the_map_opens_sources_as_text_and_requests_nothing(cli, filled, tmp_path):
    cli("facts", "add", "Kai", "lives_in", "Oslo", "--from", "2025-01-01")
    cli("facts", "add", "Kai", "lives_in", "<i>Lima", "--from", "2026-01-01")
    cli("map", "-o", tmp_path / "map.html")
    requests = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "map.html").as_uri())
        statement = page.locator("#wake-up details", has_text="Tidewell").first
        assert not statement.locator("blockquote").is_visible()
        statement.locator("summary").click()
        assert MARKUP in statement.locator("blockquote").inner_text()
        assert "Oslo → <i>Lima" in page.inner_text("#changes")
        assert "db" in page.inner_text("#tunnels") and page.locator("#activity .chart i").count() == 2
        assert page.locator("img, script").count() == 0 and page.title() == "Your palace"
    assert requests == [(tmp_path / "map.html").as_uri()]
