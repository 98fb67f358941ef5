"""Turn the failures of a compiled library into our errors."""

from collections.abc import Iterator
from contextlib import contextmanager

from vocabdump.errors import NoEncoderError, VocabdumpError
from vocabdump.reporter import current_reporter


@contextmanager
def guarded(
    file: str, library: str, task: str, raised: type[VocabdumpError] = NoEncoderError
) -> Iterator[None]:
    """Raise `raised` in place of any exception or Rust panic inside the `with` block."""
    try:
        with current_reporter().hide_library_output():
            yield
    except MemoryError:
        raise
    except BaseException as error:
        # tokenizers 0.x raises a plain Exception, and a panic is not even that.
        is_panic = type(error).__name__ == "PanicException"
        if not (isinstance(error, Exception) or is_panic):
            raise
        package = library.split()[0]
        raise raised(
            f"{library} cannot {task} ({str(error)[:200]})",
            f"check the input, or try another version of {package}",
            subject=file,
        ) from None
