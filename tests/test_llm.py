"""The optional model, against a server that each test starts on loopback."""

import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from coding import Coding, error_cue, events
from support import chat, remember

pytest.importorskip("openai", reason="needs the llm extra")
pytest.importorskip("anthropic", reason="needs the llm extra")

SAID = "user: lovely drizzle over Porto again, eleven winters and counting"
CLAIM = {
    "quote": "drizzle over Porto again, eleven winters",
    "text": "has lived in Porto eleven winters",
    "hall": "facts",
    "subject": "I",
    "predicate": "lives_in",
    "object": "Porto",
}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, dict(self.headers), request))
        answer = self.server.answer(request["messages"][-1]["content"])
        if answer is None:
            self.server.closing.wait(5)
            return
        status, body = (answer, b"{}") if isinstance(answer, int) else (200, answer)
        if not isinstance(body, bytes):
            text = answer if isinstance(answer, str) else f"```json\n{json.dumps(answer)}\n```"
            usage = {"input_tokens": 300, "output_tokens": 50, "prompt_tokens": 300, "completion_tokens": 50}
            content = {"content": [{"type": "text", "text": text}], "choices": [{"message": {"content": text}}]}
            body = json.dumps(content | {"usage": usage}).encode()
        self.send_response(status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(body),
            "retry-after-ms": 1,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, home, store):
    for name in [
        name for name in os.environ if name.upper().startswith(("ANTHROPIC_", "OPENAI_")) or "PROXY" in name.upper()
    ]:
        monkeypatch.delenv(name)
    running = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    running.requests, running.closing = [], threading.Event()
    running.answer = lambda text: {"claims": [CLAIM]}

    def configure(api="openai", **settings):
        settings = {"api": api, "url": f"http://127.0.0.1:{running.server_port}/v1", "model": "small"} | settings
        (home / "palace.toml").write_text("[llm]\n" + "".join(f"{k} = {json.dumps(v)}\n" for k, v in settings.items()))

    running.configure = configure
    configure()
    threading.Thread(target=running.serve_forever, args=(0.01,)).start()
    yield running
    running.closing.set()
    running.shutdown()
    running.server_close()


def deep(cli, *options):
    result = cli("consolidate", "--deep", "--json", *options)
    assert result.code == 0, result.err
    return result.json()["model"]


def knows_porto(cli):
    return CLAIM["text"] in cli("export", "closets").out, "Porto" in cli("export", "facts").out


@pytest.mark.parametrize(("api", "path"), [("openai", "/v1/chat/completions"), ("anthropic", "/v1/messages")])
def test_a_claim_reaches_closets_and_facts_and_is_paid_for_once(store, cli, server, home, api, path):
    remember(store, chat("a", "2026-08-01", SAID, "assistant: Cosy."))
    server.configure(api)
    assert knows_porto(cli) == (False, False)
    assert deep(cli)["requests"] == 1
    assert knows_porto(cli) == (True, True)
    assert deep(cli)["requests"] == 0
    (home / "palace.toml").unlink()
    cli("rebuild")
    assert knows_porto(cli) == (True, True)
    assert [request[0] for request in server.requests] == [path]


def test_nothing_is_sent_unless_a_deep_run_is_asked_of_a_whole_set_up(store, cli, server, home):
    remember(store, chat("a", "2026-08-01", SAID))
    server.configure(input_price=3, output_price=15)
    cli("consolidate", "--light")
    cli("rebuild")
    preview = deep(cli, "--dry-run")
    assert preview["requests"] == 1
    assert preview["cost"] == pytest.approx((preview["tokens_in"] * 3 + preview["tokens_out"] * 15) / 1e6)
    server.configure(url="")
    result = cli("consolidate", "--deep")
    assert result.code == 1 and "llm.url" in result.err and "Closed" in result.out
    (home / "palace.toml").unlink()
    assert deep(cli) is None
    assert server.requests == []


@pytest.mark.parametrize("api", ["openai", "anthropic"])
def test_no_secret_is_sent_and_no_key_but_the_one_named(store, cli, server, monkeypatch, api):
    secret = "sk-" + "a1B2" * 10
    remember(store, chat("a", "2026-08-01", f"{SAID}, key {secret}"))
    monkeypatch.setenv(f"{api.upper()}_API_KEY", "unnamed-key")
    server.configure(api)
    deep(cli)
    remember(store, chat("b", "2026-08-02", SAID))
    monkeypatch.setenv("MY_KEY", "named-key")
    server.configure(api, key_env="MY_KEY")
    deep(cli)
    first, second = map(str, server.requests)
    assert secret not in first and "REDACTED" in first and "unnamed-key" not in first + second
    assert "named-key" in second


@pytest.mark.parametrize(
    "claim",
    [
        CLAIM | {"quote": "I have lived in Porto for years"},
        CLAIM | {"quote": "Porto"},
        CLAIM | {"quote": "Porto suits you"},
        "Porto",
    ],
)
def test_a_claim_that_does_not_quote_a_person_is_dropped(store, cli, server, claim):
    remember(store, chat("a", "2026-08-01", SAID, "assistant: Porto suits you."))
    server.answer = lambda text: {"claims": [claim]}
    assert deep(cli)["requests"] == 1
    assert knows_porto(cli) == (False, False)


@pytest.mark.parametrize("api", ["openai", "anthropic"])
@pytest.mark.parametrize("fault", [429, None, "Sure! Here you go", {"claims": 7}, b"<html>", b"[]"])
def test_a_failure_leaves_the_rules_results_and_is_tried_again(store, cli, server, api, fault):
    remember(store, chat("a", "2026-08-01", SAID))
    before = cli("export", "closets").out
    server.configure(api, timeout=0.1 if fault is None else 30)
    server.answer = lambda text: fault
    result = cli("consolidate", "--deep")
    assert result.code == 0 and "failed 1 of 1" in result.err
    assert cli("export", "closets").out == before
    server.configure(api)
    server.answer = lambda text: {"claims": [CLAIM]}
    assert cli("consolidate", "--deep-if-dirty", "--json").json()["model"]["requests"] == 1


def test_the_cap_holds_and_later_runs_do_the_rest_newest_first(store, cli, server):
    remember(store, *(chat(f"c{day}", f"2026-08-0{day}", SAID) for day in range(1, 7)))
    server.configure(max_tokens=1700)
    first = deep(cli)
    assert first["tokens_in"] + first["tokens_out"] <= 1700
    assert first["waiting"] == 6 - first["requests"] > 0
    assert "2026-08-06" in str(server.requests[0])
    while deep(cli)["waiting"]:
        pass
    assert len(server.requests) == 6


def test_an_endpoint_that_keeps_failing_is_left_alone(store, cli, server):
    remember(store, *(chat(f"c{day}", f"2026-08-0{day}", SAID) for day in range(1, 7)))
    server.answer = lambda text: 401
    assert (deep(cli)["waiting"], len(server.requests)) == (3, 3)


def test_the_model_improves_an_outcome_and_a_lesson(store, cli, server):
    remember(store, Coding("a").port_conflict().chat)
    lessons = [{"error": 1, "lesson": "An old server held the port"}, {"error": 9, "lesson": "No such error"}]
    answer = {"outcome": "abandoned", "quote": "The dev server is listening", "result": "Left off", "lessons": lessons}
    server.answer = lambda text: answer if "error 1:" in text else {"claims": []}
    deep(cli)
    cli("rebuild")
    assert (events(store)[0].outcome, events(store)[0].result) == ("abandoned", "Left off")
    assert "An old server held the port" in error_cue(store)[0]
    assert deep(cli)["requests"] == 0


def test_forgetting_takes_the_answers_with_it(store, cli, server, home):
    remember(store, chat("a", "2026-08-01", SAID, "assistant: Cosy."))
    deep(cli)
    store.close()
    assert cli("forget", "--text", "lovely", "--yes").code == 0
    assert not any(CLAIM["text"].encode() in path.read_bytes() for path in home.rglob("*") if path.is_file())
