"""The optional model, against a server that each test starts on loopback."""

import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from coding import Coding, error_cue, events
from support import chat, remember

from palace.formats.settings import load_settings
from palace.formats.tokens import count_tokens
from palace.pipeline.refine.llm.client import open_client
from palace.pipeline.refine.llm.replies import Fault, NoReply

pytest.importorskip("openai", reason="needs the llm extra")
pytest.importorskip("anthropic", reason="needs the llm extra")

both_apis = pytest.mark.parametrize("api", ["openai", "anthropic"])

SAID = "user: lovely drizzle over Porto again, eleven winters and counting"
CLAIM = {
    "quote": "drizzle over Porto again, eleven winters",
    "text": "has lived in Porto eleven winters",
    "hall": "facts",
    "subject": "I",
    "predicate": "lives_in",
    "object": "Porto",
}


def completion(text, read=300, written=50, cut=False):
    """One body that reads as a reply in both APIs."""
    usage = {"input_tokens": read, "output_tokens": written, "prompt_tokens": read, "completion_tokens": written}
    anthropic = {"content": [{"type": "text", "text": text}], "stop_reason": "max_tokens" if cut else "end_turn"}
    openai = {"choices": [{"message": {"content": text}, "finish_reason": "length" if cut else "stop"}]}
    return json.dumps(anthropic | openai | {"usage": usage}).encode()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, dict(self.headers), request))
        answer = self.server.answer(request["messages"][-1]["content"])
        if answer is None:
            self.server.closing.wait(5)
            return
        status, body = 200, answer
        if isinstance(answer, int):
            status, body = answer, json.dumps({"error": {"message": self.server.complaint}}).encode()
        elif not isinstance(answer, bytes):
            body = completion(answer if isinstance(answer, str) else f"```json\n{json.dumps(answer)}\n```")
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
    running.complaint = "Not this one"
    running.ask = lambda text: open_client("endpoint", load_settings(home).llm).ask("Answer.", text)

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


@both_apis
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


@both_apis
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


def failure(server, text="Hello"):
    with pytest.raises(NoReply) as caught:
        server.ask(text)
    return caught.value


def thinker(server, tokens):
    """A model that thinks for so many tokens before it answers."""

    def answer(text):
        cap = server.requests[-1][2]["max_tokens"]
        if cap < tokens:
            return completion("", written=cap, cut=True)
        return completion("<think>{Porto?}</think>" + json.dumps({"claims": [CLAIM]}), written=tokens)

    return answer


@both_apis
def test_a_thinking_model_has_room_and_a_higher_cap_gives_a_fresh_start(store, cli, server, api):
    remember(store, chat("a", "2026-08-01", SAID))
    server.answer = thinker(server, 5000)
    server.configure(api, reply_tokens=600)
    assert "llm.reply_tokens" in cli("consolidate", "--deep").err
    assert [deep(cli)["tokens_out"] for _ in range(3)] == [600, 600, 0]
    server.configure(api)
    assert deep(cli)["failed"] == 0 and knows_porto(cli) == (True, True)


def test_a_reply_cut_by_the_runs_cap_waits_for_the_next_run(store, cli, server):
    remember(store, *(chat(f"c{day}", f"2026-08-0{day}", SAID) for day in (1, 2)))
    server.answer = thinker(server, 3000)
    server.configure(max_tokens=5000)
    first = deep(cli)
    assert (first["failed"], first["waiting"]) == (0, 1) and first["tokens_in"] + first["tokens_out"] <= 5100
    assert deep(cli)["waiting"] == 0


def test_a_run_too_small_for_one_reply_says_so_and_keeps_the_question(store, cli, server):
    remember(store, chat("a", "2026-08-01", SAID))
    server.answer = thinker(server, 3000)
    server.configure(max_tokens=2000)
    assert all("llm.max_tokens" in cli("consolidate", "--deep").err for _ in range(4))


@both_apis
@pytest.mark.parametrize(("written", "remedy"), [(8000, "llm.reply_tokens"), (90, "--ctx-size")])
def test_a_reply_that_was_cut_off_is_not_taken(server, api, written, remedy):
    server.configure(api)
    server.answer = lambda text: completion("ME: lives in", written=written, cut=True)
    error = failure(server)
    assert error.fault is Fault.REPLY_CUT and remedy in str(error)


@pytest.mark.parametrize(
    ("api", "effort", "sent"),
    [
        ("openai", "none", {"reasoning_effort": "none"}),
        ("anthropic", "none", {"thinking": {"type": "disabled"}}),
        ("anthropic", "low", {"output_config": {"effort": "low"}}),
        ("openai", "", {}),
        ("anthropic", "", {}),
    ],
)
def test_the_effort_is_sent_only_when_it_is_set(server, api, effort, sent):
    server.configure(api, reasoning_effort=effort)
    server.ask("Hello")
    usual = ("model", "messages", "system", "max_tokens")
    assert {name: value for name, value in server.requests[0][2].items() if name not in usual} == sent


@both_apis
def test_a_prompt_that_the_server_cut_is_noticed(server, api, exact_tokens):
    server.configure(api)
    text = "The heron nests by the lock. " * 1100
    assert 8400 < count_tokens(text) < 9000
    for read in (2050, 4096, 8191):
        server.answer = lambda text, read=read: completion("Fine", read)
        error = failure(server, text)
        assert error.fault is Fault.PROMPT_CUT and f"{read:,}" in str(error) and "OLLAMA_CONTEXT_LENGTH" in str(error)
    for read in (0, 6500, 11000):
        server.answer = lambda text, read=read: completion("Fine", read)
        assert server.ask(text).text == "Fine"


@both_apis
@pytest.mark.parametrize(
    ("status", "complaint", "fault"),
    [
        (400, "Unknown parameter", Fault.REFUSED),
        (400, "request (4818 tokens) exceeds the available context size", Fault.PROMPT_CUT),
        (401, "Wrong key: named-key \x1b[2J", Fault.NOT_LOGGED_IN),
        (429, "Slow down", Fault.RATE_LIMITED),
    ],
)
def test_the_servers_message_is_shown_without_the_key(server, monkeypatch, api, status, complaint, fault):
    monkeypatch.setenv("MY_KEY", "named-key")
    server.configure(api, key_env="MY_KEY")
    server.answer, server.complaint = lambda text: status, complaint
    error = failure(server)
    assert error.fault is fault and f"{status}: {complaint[:9]}" in str(error)
    assert "named-key" not in str(error) and str(error).isprintable()


@both_apis
@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_loopback_takes_no_proxy_and_nothing_ambient_is_sent(server, monkeypatch, api, host):
    for name in ("http_proxy", "ALL_PROXY"):
        monkeypatch.setenv(name, f"http://127.0.0.1:{server.server_port}")
    for name in ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.setenv(name, "ambient")
    monkeypatch.setenv(f"{api.upper()}_CUSTOM_HEADERS", "X-Gateway: ambient")
    server.configure(api, url=f"http://{host}:{server.server_port}/v1")
    server.ask("Hello")
    ((path, headers, _),) = server.requests
    assert path.startswith("/v1/"), "a proxy is sent the whole address"
    assert "ambient" not in str(headers) and os.environ["OPENAI_ORG_ID"] == "ambient"


@pytest.mark.parametrize(("status", "runs"), [(400, 1), (500, 2)])
def test_questions_that_always_fail_hold_up_no_others(store, cli, server, status, runs):
    remember(store, chat("a", "2026-08-01", SAID), *(chat(f"c{n}", f"2026-08-0{n}", f"{SAID}!") for n in (2, 3, 4)))
    server.answer = lambda text: status if "!" in text else {"claims": [CLAIM]}
    for _ in range(runs):
        assert "Not this one" in cli("consolidate", "--deep").err
    assert knows_porto(cli) == (True, True)


def test_a_server_that_refuses_everything_costs_no_question_its_turn(store, cli, server):
    remember(store, *(chat(f"c{day}", f"2026-08-{day}", SAID) for day in range(10, 22)))
    server.answer = lambda text: 400
    assert [deep(cli)["requests"] for _ in range(4)] == [10] * 4
    server.answer = lambda text: {"claims": []}
    assert deep(cli)["requests"] == 12


@both_apis
def test_retries_are_counted(store, cli, server, api):
    remember(store, chat("a", "2026-08-01", SAID))
    server.configure(api)
    server.answer = lambda text: 429 if len(server.requests) == 1 else {"claims": []}
    report = deep(cli)
    assert (report["requests"], report["failed"], report["tokens_in"]) == (2, 0, 600)


def test_a_cap_of_zero_turns_the_questions_off_and_leaves_the_endpoint(store, cli, server):
    remember(store, chat("a", "2026-08-01", SAID))
    server.configure(max_tokens=0)
    assert deep(cli) is None and server.requests == []
    assert "Porto" in server.ask("Hello").text
