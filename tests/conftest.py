import signal

import pytest

from support import Assay


@pytest.fixture(scope="session", autouse=True)
def signals_reach_children():
    """nohup and `&` leave signals ignored, and children inherit that. A handler is not inherited."""
    for number in signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.fixture
def assay(tmp_path):
    return Assay(tmp_path)
