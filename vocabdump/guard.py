"""The failures of a compiled library become our errors, and never end the process."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

from vocabdump.errors import NoEncoderError, VocabdumpError

# Rust prints a panic before Python sees it. The command sets this to something that hides standard error.
muffler: ContextVar[Callable[[], AbstractContextManager[None]]] = ContextVar(
    "muffler", default=nullcontext
)


@contextmanager
def guarded(
    file: str, library: str, task: str, raised: type[VocabdumpError] = NoEncoderError
) -> Iterator[None]:
    try:
        with muffler.get()():
            yield
    except MemoryError:
        raise
    except (
        BaseException
    ) as error:  # tokenizers 0.x raises plain Exception, and a panic is not even that
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        raise raised(
            f"{file}: {library} cannot {task} ({str(error)[:200]}); "
            f"check the input, or try another version of {library.split()[0]}"
        ) from None
