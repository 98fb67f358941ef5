"""The Hub client, kept quiet, with its failures in plain words."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from huggingface_hub import constants, errors
from huggingface_hub.utils.tqdm import (
    are_progress_bars_disabled,
    disable_progress_bars,
    enable_progress_bars,
)

from vocabdump.errors import VocabdumpError
from vocabdump.text.display import printable

TIMEOUT = 15  # seconds; the client would wait for ever
_LOG_IN = "log in (`hf auth login`, or set HF_TOKEN)"


def hub_error(
    error: Exception, subject: str, revision: str | None, may_be_path: bool = True
) -> VocabdumpError:
    """Describe a failure of the client. `may_be_path`: the name could also be a mistyped path."""
    no_path = "no such file or folder, and " if may_be_path else ""
    status = _status(error)
    is_missing = isinstance(error, errors.RepositoryNotFoundError | errors.HFValidationError)
    if isinstance(error, errors.GatedRepoError):
        problem = "this Hub model is gated"
        advice = f"accept its terms on the Hub, then {_LOG_IN}"
    elif isinstance(error, errors.RevisionNotFoundError):
        problem = f"this Hub model has no revision {revision!r}"
        advice = "give a branch, tag or commit that it has"
    elif status == 403:
        problem = f"{no_path}the Hub refuses access (403{_reason(error)})"
        advice = f"check the name, and that your token may read it; to change the token, {_LOG_IN}"
    elif is_missing or status in (401, 404):
        at = f" at revision {revision!r}" if revision else ""
        problem = f"{no_path}the Hub offers no such model{at}"
        advice = f"check the name, or {_LOG_IN}"
    elif status == 429:
        problem = "the Hub reports too many requests (429), and the model is not in its cache"
        advice = f"wait, or {_LOG_IN}"
    elif constants.HF_HUB_OFFLINE:
        problem = f"{no_path}not in the Hub cache"
        advice = "check the name, or unset HF_HUB_OFFLINE"
    elif isinstance(error, OSError) and error.filename:
        problem = f"cannot write to the Hub cache ({error.strerror})"
        advice = "set HF_HOME to a folder with room"
    else:
        problem = f"{no_path}the Hub cannot be reached ({status or type(error).__name__})"
        advice = "check the name and the network, or set HF_ENDPOINT to a mirror"
    return VocabdumpError(problem, advice, subject=subject)


def download_error(error: Exception, subject: str, revision: str | None) -> VocabdumpError:
    """Describe the failure to fetch one file that the Hub lists."""
    if _status(error) == 404:
        return VocabdumpError(
            "the Hub lists this file, but does not give it (404)",
            "try again, or check HF_ENDPOINT",
            subject=subject,
        )
    return hub_error(error, subject, revision, may_be_path=False)


def _status(error: Exception) -> int | None:
    return getattr(getattr(error.__cause__ or error, "response", None), "status_code", None)


def _reason(error: Exception) -> str:
    """Return the server's own words after a colon, or "" if it gave none."""
    message = getattr(error.__cause__, "server_message", None) or getattr(
        error, "server_message", None
    )
    return f": {printable(' '.join(message.split())[:300])}" if message else ""


@contextmanager
def silence() -> Iterator[None]:
    """Keep the client's bars and log lines off stderr: the library prints nothing."""
    logger = logging.getLogger("huggingface_hub")
    level = logger.level
    toggle_bars = (
        not are_progress_bars_disabled() and constants.HF_HUB_DISABLE_PROGRESS_BARS is None
    )
    logger.setLevel(logging.CRITICAL)
    if toggle_bars:
        disable_progress_bars()
    try:
        yield
    finally:
        logger.setLevel(level)
        if toggle_bars:
            enable_progress_bars()
