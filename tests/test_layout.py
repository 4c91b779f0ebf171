"""Imports run one way, cost little, and every package is shipped."""

import ast
import subprocess
import sys
import tomllib

import pytest
from support import ROOT

from palace.pipeline import mine

MAY_IMPORT = {
    "formats": {"formats"},
    "importers": {"formats", "importers"},
    "wakeup": {"formats", "wakeup"},
    "pipeline": {"formats", "importers", "wakeup", "pipeline"},
}
STAGES = ["record", "split", "extract", "places", "facts", "closets", "events", "index"]
PIPELINE = ["runner", *STAGES, "mine", "refine", "upkeep"]
"""Each part may import those before it. The last two are no stages: the user runs them between mines."""

HEAVY = {"lancedb", "polars", "mcp", "tiktoken", "jinja2", "numpy", "onnxruntime", "pyarrow", "wordfreq"}


def imported(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_imports_run_one_way(layer):
    wrong = [
        f"{path.relative_to(ROOT)} imports {name}"
        for path in (ROOT / layer).rglob("*.py")
        for name in imported(path)
        if name.startswith("palace.") and name.split(".")[1] not in MAY_IMPORT[layer] | {"__version__"}
    ]
    assert wrong == []


def imports_within(layer):
    """Each import of the layer by itself: the file, and the importing and imported names below the layer."""
    for path in (ROOT / layer).rglob("*.py"):
        for name in imported(path):
            if name.startswith(f"palace.{layer}."):
                yield path.relative_to(ROOT), path.relative_to(ROOT / layer).with_suffix("").parts, name.split(".")[2:]


def test_no_stage_imports_a_later_one():
    assert {path.stem for path in (ROOT / "pipeline").glob("[a-z]*")} == set(PIPELINE)
    order = PIPELINE.index
    assert [(path, to) for path, own, to in imports_within("pipeline") if order(to[0]) > order(own[0])] == []


def test_mine_names_the_stages_in_the_order_in_which_they_run():
    assert " ─► ".join(STAGES) in mine.__doc__
    stages = mine.conversation_stages()
    for steps in ([*stages[:-1], *(analyser.analyse for analyser in stages.analysers)], mine.palace_stages()):
        folders = [step.__module__.split(".")[2] for step in steps]
        assert folders == sorted(folders, key=STAGES.index)


def test_only_the_dispatcher_knows_the_sources_and_none_knows_it():
    wrong = [
        (path, to)
        for path, own, to in imports_within("importers")
        if "dispatch" not in own and ("dispatch" in to or to[0] not in (own[0], "common"))
    ]
    assert wrong == []


def test_every_package_is_in_the_wheel():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = {
        ".".join(("palace", *path.parent.relative_to(ROOT).parts)).replace("palace.palace", "palace")
        for top in ("palace", *MAY_IMPORT)
        for path in (ROOT / top).rglob("*.py")
    }
    assert set(listed) == found


def loaded_by(code):
    report = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))\n"
    done = subprocess.run([sys.executable, "-c", report + code], capture_output=True, text=True, check=True)
    return {name.partition(".")[0] for name in done.stderr.split()}


def command(*args):
    return f"from palace.cli.main import main; main({list(args)})"


@pytest.mark.parametrize("code", ["import palace", "from palace import Palace", command("--help")])
def test_starting_loads_nothing_heavy_and_writes_nothing(code, home):
    assert loaded_by(code) & HEAVY == set()
    assert not home.exists()


def test_a_cached_wake_up_loads_nothing_heavy(cli):
    cli("pin", "tea, not coffee")
    assert "jinja2" in loaded_by(command("wake-up", "--budget", "99"))
    assert loaded_by(command("wake-up", "--budget", "99")) & HEAVY == set()
