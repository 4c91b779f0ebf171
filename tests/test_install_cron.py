"""`palace install cron`, against a stand-in for the `crontab` program."""

import plistlib
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, chat, write_claude_export

from palace.install.health import hook_checks
from palace.install.nightly import nightly_job, without_cron

THEIRS = b"MAILTO=jo\n# caf\xe9\n0 9 * * 1 backup --all\n"
CRONTAB = """\
#!/bin/sh
table="${0%/*}/table"
if [ "$1" = - ]; then /bin/cat > "$table"
elif [ -e "$table" ]; then /bin/cat "$table"
else echo "no crontab for jo" >&2; exit 1
fi
"""


def write_program(path, text="#!/bin/sh\n"):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    write_program(tmp_path / "bin/crontab", CRONTAB)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{tmp_path / 'npm bin'}")
    (tmp_path / "project/.git").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path / "bin/table"


def cron_check(palace):
    return next(check for check in hook_checks(palace, Path.cwd()) if check.name == "cron")


def test_the_job_runs_as_cron_would_run_it(cli, table, tmp_path):
    palace = tmp_path / "Jo's 100% palace"
    write_program(tmp_path / "npm bin/claude")
    exports = write_claude_export(tmp_path / "exports", chat("a", "2026-08-01", "user: Hello there."))
    cli("--palace", palace, "mine", exports)
    write_claude_export(exports, chat("b", "2026-08-02", "user: We decided to use Valkey for the session cache."))
    assert cli("--palace", palace, "install", "cron").code == 0
    command = table.read_text().split(maxsplit=5)[5].rstrip()
    assert "%" not in command.replace(r"\%", "")
    assert command.index(" mine ") < command.index(" consolidate --deep-if-dirty") < command.index(" wake-up --output")
    script = command.replace(r"\%", "%") + "\ncommand -v claude"
    bare = {"HOME": str(Path.home()), "PYTHONPATH": str(ROOT)}
    done = subprocess.run(["/bin/sh", "-c", script], env=bare, capture_output=True, text=True, timeout=120)
    assert done.stdout == f"{tmp_path / 'npm bin/claude'}\n"
    assert (palace / "wake-up.txt").exists() and "Valkey" in cli("--palace", palace, "search", "Valkey").out
    assert cron_check(palace).state == "ok"


def test_with_nothing_mined_install_says_so_and_the_job_sends_no_mail(cli, table, home, exact_tokens):
    assert "palace mine --local" in cli("install", "cron").err
    script = table.read_text().split(maxsplit=5)[5].replace("; ", " && ")
    bare = {"HOME": str(Path.home()), "PYTHONPATH": str(ROOT)}
    done = subprocess.run(["/bin/sh", "-c", script], env=bare, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert not (home / "wake-up.txt").read_text().strip()
    assert cli("mine", "--quiet").code == 1


def test_the_rest_stays_and_so_do_the_users_time_and_file(cli, table, tmp_path):
    table.write_bytes(THEIRS)
    assert "Would update" in cli("install", "cron", "--dry-run").out and table.read_bytes() == THEIRS
    cli("install", "cron", "--output", tmp_path / "context.txt")
    table.write_bytes(edited := table.read_bytes().replace(b"15 3 * * *", b"@daily") + b"1 1 * * * later\n")
    assert cli("install", "cron", "--json").json()[0]["action"] == "keep" and table.read_bytes() == edited
    cli("install", "cron", "--scope", "project")
    cli("uninstall", "cron")
    assert table.read_bytes().count(b"wake-up.txt") == 1 and b"context.txt" not in table.read_bytes()
    cli("uninstall", "cron", "--scope", "project")
    assert table.read_bytes() == THEIRS + b"1 1 * * * later\n"


def test_a_crontab_that_cannot_be_read_is_not_overwritten(cli, table):
    write_program(table.with_name("crontab"), CRONTAB.replace("no crontab for jo", "permission denied"))
    result = cli("install", "cron")
    assert result.code == 1 and "permission denied" in result.err and not table.exists()


def test_a_path_cannot_add_a_line(cli, table, tmp_path):
    assert cli("install", "cron", "--output", tmp_path / "a\n* * * * * b").code == 1 and not table.exists()


def test_the_doctor_sees_a_client_that_the_job_would_not_find(cli, home, tmp_path, monkeypatch):
    monkeypatch.setattr("palace.install.nightly._SYSTEM_FOLDERS", ("/nowhere",))
    cli("install", "cron")
    write_program(tmp_path / "npm bin/codex")
    assert "codex" in cron_check(home).detail
    cli("install", "cron")
    assert cron_check(home).state == "ok"


def test_without_cron_it_prints_what_the_platform_takes(cli, table, home, monkeypatch):
    table.with_name("crontab").unlink()
    result = cli("install", "cron")
    assert result.code == 0 and "nothing is scheduled" in result.err and "--deep-if-dirty" in result.out
    job, printed = nightly_job(home, home / "out.txt"), {}
    for platform in ("linux", "darwin", "win32"):
        with monkeypatch.context() as patch:
            patch.setattr(sys, "platform", platform)
            printed[platform] = without_cron(job)[0]
    assert plistlib.loads(printed["darwin"].encode())["ProgramArguments"][-1] == job.script()
    assert printed["linux"].count("ExecStart=") == printed["win32"].count("New-ScheduledTaskAction") == 3
