"""Fetch the tokenizer and config files of a Hugging Face Hub model. Weights are never downloaded."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager

from huggingface_hub import constants, errors, hf_hub_download, model_info, try_to_load_from_cache
from huggingface_hub.utils.tqdm import are_progress_bars_disabled, disable_progress_bars, enable_progress_bars

from vocabdump.errors import VocabdumpError
from vocabdump.sources.names import SIDECARS, Source, merges_name, preferred_name

_LISTING_TIMEOUT = 15  # seconds; the client would wait for ever


def fetch(repo: str, revision: str | None, sidecars: bool) -> Source:
    with _silence():
        try:
            return _download(repo, revision, sidecars)
        except VocabdumpError:
            raise
        except Exception as error:  # network errors share no base class across the client's versions
            refused = isinstance(error, errors.RepositoryNotFoundError | errors.RevisionNotFoundError)
            cached = None if refused else _from_cache(repo, revision)
            if cached is None:
                raise VocabdumpError(f"{repo}: {_explain(error, revision)}") from error
            return cached


def _download(repo: str, revision: str | None, sidecars: bool) -> Source:
    siblings = model_info(repo, revision=revision, timeout=_LISTING_TIMEOUT).siblings or []
    names = [sibling.rfilename for sibling in siblings if "/" not in sibling.rfilename]
    main = preferred_name((name for name in names if not name.endswith(".gguf")), repo)
    if main is None:
        raise VocabdumpError(
            f"{repo}: this Hub model has no tokenizer file at its top level (weights, GGUF included, are "
            "never downloaded); download the file that you need and give its path"
        )
    wanted = {main, *(name for name in names if (sidecars and name in SIDECARS) or name == merges_name(main))}
    paths = {name: str(hf_hub_download(repo, name, revision=revision)) for name in sorted(wanted)}
    return Source(paths[main], paths)


def _from_cache(repo: str, revision: str | None) -> Source | None:
    probes = (*SIDECARS, "tokenizer.model", "tekken.json", "vocab.json", "vocab.txt", "spiece.model")
    try:
        hits = [try_to_load_from_cache(repo, name, revision=revision) for name in probes]
    except (OSError, ValueError):
        return None
    folder = next((os.path.dirname(hit) for hit in hits if isinstance(hit, str)), None)
    paths = {name: os.path.join(folder, name) for name in os.listdir(folder)} if folder else {}
    main = preferred_name(paths, repo)
    warning = "the Hub is offline or out of reach, so only the files already in its cache were read"
    return Source(paths[main], paths, (warning,)) if main else None


def _explain(error: Exception, revision: str | None) -> str:
    log_in = "log in (`hf auth login`, or set HF_TOKEN)"
    if isinstance(error, errors.GatedRepoError):
        return f"this Hub model is gated; accept its terms on the Hub, then {log_in}"
    if isinstance(error, errors.RevisionNotFoundError):
        return f"this Hub model has no revision {revision!r}; give a branch, tag or commit that it has"
    status = getattr(getattr(error.__cause__ or error, "response", None), "status_code", None)
    if isinstance(error, errors.RepositoryNotFoundError | errors.HFValidationError) or status in (401, 403, 404):
        at = f" at revision {revision!r}" if revision else ""
        return f"no such file or folder, and the Hub offers no such model{at}; check the name, or {log_in}"
    if constants.HF_HUB_OFFLINE:
        return "no such file or folder, and not in the Hub cache; check the name, or unset HF_HUB_OFFLINE"
    if isinstance(error, OSError) and error.filename:
        return f"cannot write to the Hub cache ({error.strerror}); set HF_HOME to a folder with room"
    return (
        f"no such file or folder, and the Hub cannot be reached ({status or type(error).__name__}); "
        "check the name and the network, or set HF_ENDPOINT to a mirror"
    )


@contextmanager
def _silence() -> Iterator[None]:
    """Keep the client's bars and log lines off stderr: the library prints nothing."""
    logger = logging.getLogger("huggingface_hub")
    level = logger.level
    toggle_bars = not are_progress_bars_disabled() and constants.HF_HUB_DISABLE_PROGRESS_BARS is None
    logger.setLevel(logging.CRITICAL)
    if toggle_bars:
        disable_progress_bars()
    try:
        yield
    finally:
        logger.setLevel(level)
        if toggle_bars:
            enable_progress_bars()
