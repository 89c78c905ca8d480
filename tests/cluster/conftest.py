import os
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from support import PATIENCE

STARTER = Path(__file__).with_name("local-cluster")


class Cluster:
    def __init__(self, folder):
        self.folder = folder

    def __call__(self, *words):
        return subprocess.run(list(map(str, words)), check=True, capture_output=True, text=True, timeout=PATIENCE,
                              cwd=self.folder).stdout

    def jobs(self, *words):
        """The ids of the jobs that have not ended."""
        return self("squeue", "--noheader", "--array", "--format=%i", *words).split()

    def wait_until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.3)

    def daemon(self, name):
        return int((self.folder / "pids" / name).read_text().split()[0])


@pytest.fixture(scope="session")
def running_cluster():
    # munged insists that everyone can search all folders above its own.
    folder = Path(tempfile.mkdtemp(prefix="assay-slurm-", dir="/tmp"))
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("SLURM", "SBATCH_", "SQUEUE_", "SCANCEL_"))]:
            patch.delenv(name)
        patch.setenv("SLURM_CONF", str(folder / "slurm.conf"))
        before = signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the daemons are stopped then too
        try:
            subprocess.run([STARTER, "up", folder], check=True, stdout=subprocess.DEVNULL,
                           env={**os.environ, "LOCAL_CLUSTER_CONF": "MaxArraySize=4"})
            yield Cluster(folder)
        finally:
            if (folder / "pids").exists():
                subprocess.run([STARTER, "down", folder], check=True)
            shutil.rmtree(folder)
            signal.signal(signal.SIGTERM, before)


@pytest.fixture
def cluster(running_cluster):
    yield running_cluster
    running_cluster.wait_until(lambda: not running_cluster.jobs())
