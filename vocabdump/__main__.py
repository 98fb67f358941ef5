"""The process behind `vocabdump` and `python -m vocabdump`."""

import gc
import signal
import sys


def main() -> None:
    gc.disable()  # a run makes millions of objects and no cycles to speak of
    for ending in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        if signal.getsignal(ending) != signal.SIG_IGN:  # as under nohup
            signal.signal(
                ending, lambda number, _: sys.exit(128 + number)
            )  # so that temporary files are removed
    try:
        from vocabdump.cli import run

        sys.exit(run(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()  # or Python would still look for cycles as it exits


if __name__ == "__main__":
    main()
