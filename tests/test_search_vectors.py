"""The model and the vector index: kept up to date, made again when damaged, and never needed for an answer."""

import os
import shutil
import subprocess
import sys
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support import NOW, chat, remember, write_claude_export
from tiny_model import write_model

from palace.formats.settings import Search
from palace.formats.store import vector_index
from palace.formats.store.core import Store
from palace.formats.store.vector_index import CLOSETS, DRAWERS, VectorIndex
from palace.formats.store.vector_state import read_state
from palace.pipeline.index import embedding
from palace.pipeline.index.health import search_checks
from palace.pipeline.index.vectors import update_vectors
from palace.pipeline.mine import derive, rebuild
from palace.pipeline.record.intake import Intake
from palace.pipeline.runner.stage import Run, no_progress
from palace.wakeup.search import neighbours
from palace.wakeup.search.model import static_vectors
from palace.wakeup.search.model.files import ModelError, obtain_model
from palace.wakeup.search.model.glosses import in_english
from palace.wakeup.search.searcher import Searcher

CHATS = (
    chat("pet", "2026-01-01", "user: I adopted a puppy named Bo.", wing="home"),
    chat("health", "2026-02-01", "user: My physician is Dr Okoye.", wing="home"),
    chat("drive", "2026-03-01", "user: I sold my automobile for 900 euros.", wing="money"),
)
BAKING = chat("bake", "2026-04-01", "user: I always bake a loaf on Sundays.")


@pytest.fixture
def store(home, tmp_path, monkeypatch):
    """A palace with the tiny model, which counts as large enough to be searched through LanceDB."""
    monkeypatch.setenv("PALACE_MODEL", str(write_model(tmp_path / "tiny")))
    monkeypatch.setattr(static_vectors, "download_folder", lambda: tmp_path / "cache")
    monkeypatch.setattr(neighbours, "_MADE_ON_THE_SPOT", 1)
    with Store(home, NOW, create=True) as opened:
        remember(opened, *CHATS)
        yield opened


def first(searcher, query, **options):
    return next((hit.conversation_id.partition(":")[2] for hit in searcher.search(query, **options)), None)


def indexed(store, table=DRAWERS):
    return VectorIndex(store.folder / "vectors").keys(table)


def drawers(store):
    return {n for (n,) in store.db.execute("SELECT n FROM drawers")}


def states(store):
    return [check.state for check in search_checks(store)]


@pytest.mark.parametrize("longest_list", [0, 100])
def test_meaning_finds_what_words_do_not(store, monkeypatch, longest_list):
    monkeypatch.setattr(vector_index, "_LONGEST_LIST", longest_list)
    searcher = Searcher(store)
    assert (first(searcher, "dog"), first(searcher, "doctor"), first(searcher, "dog", fast=True)) == (
        "pet",
        "health",
        None,
    )
    assert first(searcher, "dog car", wing="money") == "drive"
    assert first(searcher, "drizzle") is None
    assert indexed(store) == drawers(store) and states(store) == ["ok", "ok"]


def test_a_large_table_is_indexed_and_still_finds_old_new_and_filtered_drawers(store, monkeypatch):
    def unindexed():
        table = vector_index.load_lancedb().connect(store.folder / "vectors").open_table(DRAWERS)
        return [table.index_stats(index.name).num_unindexed_rows for index in table.list_indices()]

    assert unindexed() == []
    monkeypatch.setattr(vector_index, "INDEXED_FROM", len(CHATS) + 1)
    monkeypatch.setattr(vector_index, "_PARTITIONS", 2)
    remember(store, BAKING)
    assert unindexed() == [0]
    remember(store, chat("rain", "2026-05-01", "user: Such a drizzle."))
    assert unindexed() == [0] and states(store) == ["ok", "ok"]
    searcher = Searcher(store)
    assert [first(searcher, word) for word in ("dog", "bread")] == ["pet", "bake"]
    assert first(searcher, "dog car", wing="money") == "drive"


def test_a_drawer_is_found_before_it_has_a_vector_and_gets_one_next_time(store):
    searcher = Searcher(store)
    assert first(searcher, "bread") is None
    with store.writer():
        Intake(store).take([BAKING])
        derive(store, vectors=False)
    assert first(searcher, "bread") == "bake" and states(store) == ["ok", "warning"]
    derive(store)
    assert first(searcher, "bread") == "bake" and indexed(store) == drawers(store)


def test_a_run_with_nothing_to_do_loads_and_writes_nothing(store):
    code = (
        "import sys, pathlib; from palace.formats.store.core import Store; from palace.pipeline.mine import derive;"
        "store = Store(pathlib.Path(sys.argv[1])); derive(store);"
        "print(store.db.total_changes, {'numpy', 'lancedb', 'huggingface_hub'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code, store.folder], capture_output=True).stdout == b"0 set()\n"


def overwrite(change):
    def damage(folder):
        for path in folder.rglob("data/*.lance"):
            path.write_bytes(change(path.read_bytes()))

    return damage


@pytest.mark.parametrize("small", [False, True])
@pytest.mark.parametrize(
    "damage", [shutil.rmtree, overwrite(lambda data: data[:99]), overwrite(lambda data: data[::-1])]
)
def test_a_damaged_index_is_told_of_and_made_again(store, caplog, monkeypatch, damage, small):
    monkeypatch.setattr(neighbours, "_MADE_ON_THE_SPOT", 100 if small else 1)
    damage(store.folder / "vectors")
    searcher = Searcher(store)
    assert (first(searcher, "puppy"), first(searcher, "Okoye")) == ("pet", "health")
    assert len(caplog.messages) == 1 and "vector index" in caplog.text
    assert states(store) == ["ok", "fault"]
    derive(store)
    assert first(searcher, "dog") == "pet" and states(store) == ["ok", "ok"]


def test_a_write_that_is_cut_short_is_made_good(store, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(embedding, "write_state", lambda *_: 1 / 0)
        remember(store, BAKING)
    assert first(Searcher(store), "bread") == "bake"
    derive(store)
    assert indexed(store) == drawers(store) and states(store) == ["ok", "ok"]


def test_another_model_never_mixes_its_vectors(store, tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("PALACE_MODEL", str(write_model(tmp_path / "wider", 24)))
    with Store(store.folder, NOW) as changed:
        assert first(Searcher(changed), "puppy") == "pet" and "another model's" in caplog.text
        derive(changed)
        assert first(Searcher(changed), "dog") == "pet" and states(changed) == ["ok", "ok"]


def test_closets_beyond_the_allowance_wait_for_finish(store, monkeypatch):
    monkeypatch.setattr(embedding, "CLOSET_PIECES", 1)
    rebuild(store)
    (closets,) = store.db.execute("SELECT count(*) FROM closets").fetchone()
    assert (len(indexed(store, CLOSETS)), read_state(store).waiting) == (1, closets - 1) and closets > 1
    update_vectors(Run(store, [], False, no_progress), finish=True)
    assert (len(indexed(store, CLOSETS)), read_state(store).waiting) == (closets, 0)


def test_drawers_may_be_embedded_ahead_of_closets(store):
    rebuild(store, vectors=False)
    update_vectors(Run(store, [], False, no_progress), closets=False)
    assert (indexed(store), indexed(store, CLOSETS)) == (drawers(store), set())
    update_vectors(Run(store, [], False, no_progress))
    assert indexed(store, CLOSETS) and states(store) == ["ok", "ok"]


def test_compacting_drops_stale_vectors_under_an_open_reader(store, monkeypatch, caplog):
    searcher = Searcher(store)
    assert first(searcher, "dog") == "pet"
    monkeypatch.setattr(vector_index, "_TOLERATED_VERSIONS", 1)
    remember(store, chat("pet", "2026-01-01", "user: I adopted a puppy named Bo.", "user: He snores.", wing="home"))
    assert indexed(store) == drawers(store)
    assert "snores" in searcher.search("dog")[0].text and not caplog.messages


@pytest.mark.parametrize("file", ["model.onnx", "tokenizer.json"])
def test_a_broken_model_leaves_keywords(store, tmp_path, caplog, monkeypatch, file):
    (write_model(tmp_path / "broken") / file).write_text("not a model")
    monkeypatch.setenv("PALACE_MODEL", str(tmp_path / "broken"))
    with Store(store.folder, NOW) as changed:
        remember(changed, BAKING)
        assert first(Searcher(changed), "loaf") == "bake" and states(changed) == ["fault"]
    assert "cannot be used" in caplog.text


def run_palace(tmp_path, *args, **env):
    hub = {"XDG_CACHE_HOME": str(tmp_path / "cache"), "HF_HOME": str(tmp_path / "hub"), "PALACE_MODEL": "some/tiny"}
    return subprocess.run(
        [sys.executable, "-m", "palace", *args], env=os.environ | hub | env, capture_output=True, text=True, check=True
    )


def test_offline_it_says_so_once_and_keywords_answer(tmp_path):
    mined = run_palace(tmp_path, "mine", write_claude_export(tmp_path / "export", *CHATS), HF_HUB_OFFLINE="1")
    found = run_palace(tmp_path, "search", "puppy", HF_HUB_OFFLINE="1")
    notice = "some/tiny could not be fetched"
    assert mined.stderr.count(notice) == found.stderr.count(notice) == 1
    assert "«puppy»" in found.stdout


def test_a_hub_name_is_fetched_once(tmp_path):
    write_model(tmp_path / "site/some/tiny/resolve/main")
    requests = []

    class Hub(SimpleHTTPRequestHandler):
        def __init__(self, *args):
            super().__init__(*args, directory=tmp_path / "site")

        def end_headers(self):
            self.send_header("ETag", f'"{self.path.rpartition(".")[2]}"')
            self.send_header("X-Repo-Commit", "0" * 40)
            super().end_headers()

        def log_message(self, *_):
            requests.append(self.path)

    with Store(tmp_path / "palace", create=True) as store:
        remember(store, *CHATS)
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        env = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "NO_PROXY": "127.0.0.1", "HF_HUB_OFFLINE": "0"}
        fetched, asked = run_palace(tmp_path, "search", "dog", **env), len(requests)
        again = run_palace(tmp_path, "search", "dog", **env)
        server.shutdown()
    assert "puppy" in fetched.stdout and again.stdout == fetched.stdout
    assert len(requests) == asked > 0
    assert [path.name for path in (tmp_path / "cache").iterdir()] == ["palace"]  # no device id for telemetry


def test_chinese_is_glossed_in_either_script():
    assert in_english("醫生 Okoye") == in_english("医生 Okoye")
    assert in_english("我的医生 Okoye").split() == ["doctor", "Okoye"]


@pytest.fixture
def real(home, monkeypatch):
    try:
        obtain_model(Search().model, home)
    except ModelError:
        pytest.skip(f"needs the model {Search().model}")
    monkeypatch.delenv("PALACE_MODEL")
    with Store(home, NOW, create=True) as opened:
        yield opened


def test_the_real_model_bridges_wording_and_languages(real):
    tooth, trip = (
        chat("tooth", "2026-05-01", "user: 昨天去看牙医，补了两颗牙"),
        chat("trip", "2026-05-02", "user: 机票订好了"),
    )
    remember(real, *CHATS, BAKING, tooth, trip)
    searcher = Searcher(real)
    asked = {"do I have any pets?": "pet", "vehicle": "drive", "dentist": "tooth", "航班": "trip", "面包": "bake"}
    assert {query: first(searcher, query) for query in asked} == asked
    assert searcher.search("quantum chromodynamics") == []
