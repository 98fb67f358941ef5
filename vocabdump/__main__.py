"""The process behind `vocabdump` and `python -m vocabdump`."""

import gc
import signal
import sys


def main() -> None:
    """Run the command line, and exit with its status."""
    gc.disable()  # a run makes millions of objects, and almost no cycles
    _exit_cleanly_on_signals()
    try:
        from vocabdump.cli import run

        sys.exit(run(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()  # or Python would still look for cycles as it exits


def _exit_cleanly_on_signals() -> None:
    """Turn SIGTERM and SIGHUP into SystemExit, so that temporary files are removed."""
    endings = [signal.SIGTERM]
    if hasattr(signal, "SIGHUP"):
        endings.append(signal.SIGHUP)
    for ending in endings:
        if signal.getsignal(ending) != signal.SIG_IGN:  # nohup sets SIG_IGN
            signal.signal(ending, lambda number, frame: sys.exit(128 + number))


if __name__ == "__main__":
    main()
