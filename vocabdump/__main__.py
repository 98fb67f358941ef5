"""The process behind `vocabdump` and `python -m vocabdump`."""

import gc
import os
import signal
import sys
from contextlib import suppress


def main() -> None:
    gc.disable()  # a run makes millions of objects and no cycles to speak of
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that temporary files are removed
    loaded: list[object] = []
    try:
        from vocabdump.cli import run

        status = run(sys.argv[1:], loaded)
    except KeyboardInterrupt:
        status = 130
    for stream in filter(None, (sys.stdout, sys.stderr)):
        with suppress(OSError):
            stream.flush()
    os._exit(status)  # with all that was loaded still alive: freeing it token by token takes a tenth of a run


if __name__ == "__main__":
    main()
