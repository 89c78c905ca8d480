"""What the tests of launching and containment share."""
import fcntl

from support import built

NOOP = built("programs/static_noop")
HOG = built("programs/static_hog")
STRAYS = built("programs/strays")
MIB = 1 << 20


def kernel(**settings):
    """The environment for tests/libraries/other_kernel.c."""
    return {"LD_PRELOAD": built("libraries/other_kernel.so"),
            **{f"KERNEL_{name.upper()}": str(value) for name, value in settings.items()}}


def in_turn(assay, *launches, env=None, preexec_fn=None, pass_fds=(), **spec):
    """Runs each map of launch keys once, in this order and from one slot."""
    variants = {f"v{number}": launch for number, launch in enumerate(launches)}
    return assay.run({"variants": variants, "order": "listed", "rounds": 1, **spec}, status=(0, 1), env=env,
                     preexec_fn=preexec_fn, pass_fds=pass_fds)


def statuses(run):
    return [trial["status"] for trial in run.trials]


def fields(run):
    return [trial["fields"] for trial in run.trials]


def strays_are_gone(folder):
    with open(folder / "alive") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True
