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

TIMEOUT = 15  # seconds; the client would wait for ever


def explain(error: Exception, revision: str | None) -> str:
    log_in = "log in (`hf auth login`, or set HF_TOKEN)"
    if isinstance(error, errors.GatedRepoError):
        return f"this Hub model is gated; accept its terms on the Hub, then {log_in}"
    if isinstance(error, errors.RevisionNotFoundError):
        return (
            f"this Hub model has no revision {revision!r}; give a branch, tag or commit that it has"
        )
    status = getattr(getattr(error.__cause__ or error, "response", None), "status_code", None)
    if isinstance(error, errors.RepositoryNotFoundError | errors.HFValidationError) or status in (
        401,
        403,
        404,
    ):
        at = f" at revision {revision!r}" if revision else ""
        return (
            f"no such file or folder, and the Hub offers no such model{at}; check the name, or "
            f"{log_in}"
        )
    if status == 429:
        return (
            "the Hub refuses so many requests (429), and the model is not in its cache; wait, or "
            f"{log_in}"
        )
    if constants.HF_HUB_OFFLINE:
        return (
            "no such file or folder, and not in the Hub cache; check the name, or unset "
            "HF_HUB_OFFLINE"
        )
    if isinstance(error, OSError) and error.filename:
        return (
            f"cannot write to the Hub cache ({error.strerror}); set HF_HOME to a folder with room"
        )
    return (
        "no such file or folder, and the Hub cannot be reached "
        f"({status or type(error).__name__}); check the name and the network, or set HF_ENDPOINT "
        "to a mirror"
    )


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
