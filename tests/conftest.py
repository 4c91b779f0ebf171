"""Every test runs in UTC and in a home of its own, with no search model unless it asks for one."""

import os
from pathlib import Path

import pytest
from support import NOW, SHARED, Result

from palace.cli.main import main
from palace.formats.home import download_folder
from palace.formats.store.core import Store
from palace.formats.times import use_zone
from palace.formats.tokens import is_exact

if (SHARED / "data/tiktoken").is_dir():
    os.environ["TIKTOKEN_CACHE_DIR"] = str(SHARED / "data/tiktoken")
os.environ.setdefault("XDG_CACHE_HOME", str(download_folder().parent))  # downloads outlive each test's home


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """The palace folder that commands use. It does not exist yet."""
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("XDG_DATA_HOME", raising=False)
    monkeypatch.setenv("PALACE_HOME", str(tmp_path / "palace"))
    monkeypatch.setenv("PALACE_MODEL", "none")
    monkeypatch.setenv("TZ", "UTC")
    use_zone("")
    return tmp_path / "palace"


@pytest.fixture
def store(home):
    with Store(home, NOW, create=True) as opened:
        yield opened


@pytest.fixture
def cli(capsys):
    """Run the `palace` command in this process."""

    def run(*args):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(arg) for arg in args])
        return Result(stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def shared() -> Path:
    if not (SHARED / "data").is_dir():
        pytest.skip("needs ../shared/data")
    return SHARED


@pytest.fixture
def exact_tokens():
    if not is_exact():
        pytest.skip("needs the o200k_base vocabulary")
