"""Output files, written so that a failure leaves an existing file whole."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Protocol

from vocabdump.errors import VocabdumpError


class Sink(Protocol):
    def write(self, data: bytes, /) -> object: ...


def cannot_write(path: str, error: OSError) -> VocabdumpError:
    import errno

    advice = {
        errno.ENOENT: "create its folder first",
        errno.ENOSPC: "free some space, or write to another disk",
        errno.EACCES: "close it in other programs, or choose another place",
    }.get(error.errno or 0, "choose another place")
    return VocabdumpError(f"{path}: cannot write it ({error.strerror}); {advice}")


@contextmanager
def output_file(path: str, inputs: Iterable[str] = ()) -> Iterator[Sink]:
    """Write beside `path`, then rename. Devices and pipes, which cannot be replaced, are written directly."""
    try:
        exists = os.path.exists(path)
        if exists and any(os.path.exists(other) and os.path.samefile(path, other) for other in inputs):
            raise VocabdumpError(f"{path}: this is one of the input files; choose another output name")
        if os.path.isdir(path) or not os.path.basename(path):
            raise VocabdumpError(f"{path}: this names a folder; give the output a file name")
        if (exists and not os.path.isfile(path)) or path.startswith(("/dev/std", "/dev/fd/")):
            with open(path, "ab") as device:
                yield device
        elif exists and not os.access(path, os.W_OK):
            raise VocabdumpError(f"{path}: the file is read-only; make it writable, or choose another name")
        else:
            with _replacing(os.path.realpath(path)) as stream:
                yield stream
    except BrokenPipeError:
        pass  # the reader has seen enough
    except OSError as error:
        raise cannot_write(path, error) from None


@contextmanager
def _replacing(target: str) -> Iterator[Sink]:
    temporary = os.path.join(os.path.dirname(target), f".vocabdump-{os.urandom(6).hex()}.tmp")
    try:
        with open(temporary, "xb") as stream:
            with suppress(OSError):
                os.chmod(temporary, stat.S_IMODE(os.stat(target).st_mode))
            yield stream
        os.replace(temporary, target)
    except BaseException:
        with suppress(OSError):
            os.unlink(temporary)
        raise
