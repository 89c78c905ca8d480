"""Calls tests/drivers/launch, which drives one slot of the launcher."""
import fcntl
import json
import os
import subprocess
from pathlib import Path

from support import PATIENCE, built

NOOP = built("programs/static_noop")
HOG = built("programs/static_hog")
STRAYS = built("programs/strays")
MIB = 1 << 20


def command(*argv, then="run", **options):
    """The driver's words for one launch. A list gives an option several times."""
    settings = [f"{name}={item}" for name, value in options.items()
                for item in (value if isinstance(value, list) else [value])]
    return [*(f"arg={word}" for word in argv), *settings, then]


def shell(script, **options):
    return command("sh", "-c", script, **options)


def kernel(**settings):
    """The environment for tests/libraries/other_kernel.c."""
    return {"LD_PRELOAD": built("libraries/other_kernel.so"),
            **{f"KERNEL_{name.upper()}": str(value) for name, value in settings.items()}}


def start(folder, *words, env=None, **options):
    return subprocess.Popen([built("drivers/launch"), *words], cwd=folder, env={**os.environ, **(env or {})}, text=True,
                            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)


def proceed(driver):
    """Ends one `pause`."""
    driver.stdin.write("\n")
    driver.stdin.flush()


def next_outcome(driver):
    return json.loads(driver.stdout.readline())


def finish(driver):
    out, err = driver.communicate(timeout=PATIENCE)
    assert driver.returncode == 0, err
    return [json.loads(line) for line in out.splitlines()]


def launch(folder, *words, **options):
    return finish(start(folder, *words, **options))


def strays_are_gone(folder):
    with open(folder / "alive") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True


def process_status(pid):
    """The words of /proc/PID/stat after the name: state, parent, ..."""
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()


def read_pid(path):
    """None until it has been written."""
    text = path.read_text() if path.exists() else ""
    return int(text) if text.endswith("\n") else None
