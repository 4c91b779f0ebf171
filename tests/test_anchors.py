import random
import time
from uuid import UUID

import pytest

from palace.formats.signatures import find_error, only_looks, project_path, same_error
from palace.importers.common.tool_calls import ToolCalls

ROOT = "/srv/shop"


def alike(one, other):
    first, second = find_error(one, ROOT), find_error(other, ROOT)
    assert first and second
    return same_error(first.signatures, second.signatures)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Error: listen EADDRINUSE :::3000", "Error: listen EADDRINUSE 127.0.0.1:80"),
        ("app.js:12 Error: port 3000 is already in use", "lib/main.js:907 Error: port 8080 is already in use"),
        ("OSError: [Errno 98] Address already in use", "OSError: [Errno 48] Address already in use"),
        ("a.c:3:1: error: unknown type name 'u8'", f"{ROOT}/a.c:71:22: error: unknown type name 'u8'"),
        ("fatal: bad object 9fceb02d0ae5", "fatal: bad object 1a410efbd135"),
        ("Error: cannot lock /tmp/tmpab_x/db at 0x7ffe12", "Error: cannot lock /var/folders/z/T/q/db at 0xbeef"),
        (f"Error: lease {UUID(int=1)} expired", f"Error: lease {UUID(int=3**80)} expired"),
        ("2026-01-02T03:04:05Z FATAL pool exhausted after 30s", "2026-11-12T13:14:15Z FATAL pool exhausted after 4.5s"),
        ("\x1b[31merror\x1b[0m: linker `cc` not found", "error: linker `cc` not found"),
        ("bash: line 1: pnpm: command not found", "/bin/bash: line 40: pnpm: command not found"),
        ("错误：端口 3000 已被占用", "错误：端口 8080 已被占用"),
    ],
)
def test_one_error_met_twice_has_one_signature(one, other):
    assert alike(one, other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("ModuleNotFoundError: No module named 'yaml'", "ModuleNotFoundError: No module named 'toml'"),
        ("KeyError: 'host'", "KeyError: 'user'"),
        ("Error: upload got status 404", "Error: upload got status 503"),
        ("a.ts(1,1): error TS2322: Type 'A' is wrong", "b.ts(1,1): error TS2322: Type 'A' is wrong"),
        ("error[E0308]: mismatched types\n --> src/a.rs:1:1", "error[E0308]: mismatched types\n --> src/b.rs:1:1"),
        ("a.js\n  1:2  error  'x' is never used", "b.js\n  1:2  error  'x' is never used"),
        ("FAILED t.py::test_tax - assert 1 == 2", "FAILED t.py::test_total - assert 1 == 2"),
        (
            "Error: bundler stopped early\nError: no loader for svg",
            "Error: bundler stopped early\nError: heap exhausted",
        ),
    ],
)
def test_other_errors_differ(one, other):
    assert not alike(one, other)


@pytest.mark.parametrize(
    "output",
    [
        "",
        "Exit code 1",
        "Error",
        "3 tests failed",
        "make: *** [all] Error 2",
        "npm ERR! code ELIFECYCLE",
        "AssertionError",
    ],
)
def test_a_vague_error_has_no_signature(output):
    assert find_error(output) is None


def test_an_error_behind_a_pipe_is_seen_but_one_that_is_only_displayed_is_not():
    output = "ValueError: unknown currency 'XYZ'"
    assert find_error(output, command="python run.py 2>&1 | tail", failed=False).line == output
    assert find_error(output, command="cat old.log | grep Error", failed=False) is None
    assert find_error("Compiled with 0 errors: all is well", command="make", failed=False) is None


def test_commands_that_only_look():
    assert all(map(only_looks, ["cd a && ls -l", "git diff | head", "grep 'a > b; c' x 2>/dev/null", "node --version"]))
    assert not any(map(only_looks, ["echo a > b", "sed -i s/a/b/ x", "lsof -ti:80 | xargs kill", "git stash", "make"]))


@pytest.mark.parametrize(
    ("project", "path", "expected"),
    [
        (ROOT, f"{ROOT}/src/../a.py", "a.py"),
        (ROOT, "./src/a.py", "src/a.py"),
        (ROOT, f"{ROOT}/.claude/worktrees/try/src/a.py", "src/a.py"),
        (ROOT, "/srv/shopping/a.py", ""),
        (ROOT, "../a.py", ""),
        ("C:\\code\\shop", "C:\\code\\shop\\src\\a.py", "src/a.py"),
    ],
)
def test_paths_are_relative_to_the_project(project, path, expected):
    assert project_path(project, path) == expected


def test_odd_output_takes_no_longer_than_its_share():
    def cost(text):
        start = time.process_time()
        find_error(text, ROOT, command=text)
        return time.process_time() - start

    chance = random.Random(1)
    units = ["a", "a.", "1", "a1", "/a", "> ", "E", "f", "\ud800", "sh: ", "'", "#1 1 ", "-", "a.b:1"]
    for unit in units + ["".join(chance.sample(units, 3)) for _ in range(5)]:
        line = f"Error: {unit * 400}\n"
        assert cost(line * 3000) < 20 * cost(line * 30) + 0.2


@pytest.mark.parametrize(
    "error",
    [
        "ImportError: cannot import name 'Cart' from 'shop'",
        "TypeError: Cannot read properties of undefined (reading 'id')\n    at total (/srv/shop/cart.js:4:9)",
        "/srv/shop/cart.js\n  3:7  error  'tax' is never used  no-unused-vars",
    ],
)
@pytest.mark.parametrize("lines", [40, 150, 4000])
@pytest.mark.parametrize("failed", [True, False])
def test_an_error_in_the_middle_of_a_long_log_is_in_the_trace_and_meets_the_hooks(error, lines, failed):
    noise = "".join(f"compiling unit {n} of the shop\n" for n in range(lines))
    log = f"{noise}{error}\n{noise}could not finish the nightly bundle"
    calls = ToolCalls()
    calls.start("1", "1", 0, None, "Bash", {"command": "make"})
    (trace,) = calls.end("1", log, failed)
    learnt, met = (find_error(text, "/srv/shop", failed=failed) for text in (trace.output, log))
    assert learnt == met == find_error(error, "/srv/shop") is not None and len(trace.output) < 2200


def test_a_persons_reason_for_refusing_a_call_is_no_error():
    assert find_error("The user doesn't want to proceed with this tool use. They said:\nnever delete the cache") is None
