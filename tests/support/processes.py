import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from tests.support.needs import need

PARIBUS = [sys.executable, "-P", "-m", "paribus"]


def run_paribus(*arguments, env=None, command=PARIBUS, cwd=None):
    return subprocess.run(
        [*command, *map(str, arguments)],
        env=os.environ | (env or {}),
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )


def wait_for(condition, what, seconds=120):
    """The bound only keeps a broken run from hanging."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return found


def _stat(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return None


def is_running(pid):
    stat = _stat(pid)
    return bool(stat) and stat[0] != "Z"


def is_stopped(pid):
    return all(_stat(f"{pid}/task/{task.name}")[0] == "T" for task in Path(f"/proc/{pid}/task").iterdir())


def cpu_seconds(pid):
    stat = _stat(pid)
    return (int(stat[11]) + int(stat[12])) / os.sysconf("SC_CLK_TCK") if stat else 0


def descendants(pid, named=""):
    """The living processes below `pid` whose command line holds `named`."""
    need(Path("/proc/self/stat").exists(), "Linux's /proc")
    parents = {
        int(each.name): int(stat[1]) for each in Path("/proc").glob("[0-9]*") if (stat := _stat(each.name))
    }
    found = [pid]
    for parent in found:
        found += [child for child, own in parents.items() if own == parent]
    return [each for each in found[1:] if is_running(each) and named in _command_line(each)]


def _command_line(pid):
    try:
        return Path(f"/proc/{pid}/cmdline").read_text().replace("\0", " ")
    except OSError:
        return ""


@contextmanager
def busy_processes(count):
    """Each ends by itself within ten minutes, should the test be killed."""
    spin = "import time\nend = time.time() + 600\nwhile time.time() < end: pass"
    # In one session they would share one process's part of the CPU.
    processes = [
        subprocess.Popen([sys.executable, "-S", "-c", spin], start_new_session=True) for _ in range(count)
    ]
    try:
        yield
    finally:
        for process in processes:
            process.kill()
            process.wait()
