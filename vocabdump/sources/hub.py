"""Models on the Hugging Face Hub: small files are downloaded, and large ones are read in parts."""

import io
import json
import logging
import os
import posixpath
import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, cast

from huggingface_hub import (
    constants,
    errors,
    hf_hub_download,
    hf_hub_url,
    model_info,
    try_to_load_from_cache,
    utils,
)
from huggingface_hub.utils import build_hf_headers, hf_raise_for_status, http_backoff  # type: ignore[attr-defined]
from huggingface_hub.utils.tqdm import (
    are_progress_bars_disabled,
    disable_progress_bars,
    enable_progress_bars,
)

from vocabdump.errors import VocabdumpError
from vocabdump.notes import first_few
from vocabdump.sources import inputs, names
from vocabdump.sources.file import File
from vocabdump.sources.names import Address, snapshot_in
from vocabdump.text.display import printable

_AHEAD = 2**21  # bytes that are fetched at once from the start of a file
_BUSY = (429, 500, 502, 503, 504)
_RETRIES = 3  # the client waits 1, 2 and 4 seconds, or as long as the server asks
_LOG_IN = "log in (`hf auth login`, or set HF_TOKEN)"


class Fetched(NamedTuple):
    vocabulary: File | None
    folder: dict[str, str]
    warnings: tuple[str, ...]
    address: Address


class Listing(NamedTuple):
    paths: list[str]
    commit: str | None


def fetch(address: Address, sidecars: bool) -> Fetched | str:
    """Download a model's files. If the Hub cannot be asked, give their path in the cache."""
    listed = listing(address, _in_cache)
    if isinstance(listed, str):
        _check_complete(address, sidecars)
        return listed
    with _silence():
        return _download(address, listed, sidecars)


def listing(address: Address, in_cache: Callable[[Address], str | None]) -> Listing | str:
    """List all files of a repository. If the Hub cannot be asked, give the path in the cache."""
    try:
        with _silence():
            info = model_info(
                address.repo, revision=address.revision, timeout=constants.HF_HUB_ETAG_TIMEOUT
            )
    except Exception as error:  # network errors share no base class in the client's versions
        if path := in_cache(address):
            return path
        raise _hub_error(error, address.repo, address.revision) from error
    paths = sorted(sibling.rfilename for sibling in info.siblings or [])
    paths = [path for path in paths if not names.is_resource_fork(posixpath.basename(path))]
    return Listing(paths, info.sha)


def large_file(address: Address, commit: str | None) -> File:
    """Return a GGUF or weights file: the cached copy, or else one that is read in parts."""
    cached = try_to_load_from_cache(address.repo, address.path, revision=commit or address.revision)
    return File(cached) if isinstance(cached, str) else RemoteFile(address)


def cached_path(address: Address) -> str | None:
    """Return the local path of an address, if the cache has a file or a folder there."""
    model = os.path.join(constants.HF_HUB_CACHE, "--".join(["models", *address.repo.split("/")]))
    snapshot = snapshot_in(model, address.revision)
    if snapshot is None:
        return None
    path = os.path.join(snapshot, *address.path.split("/"))
    return path if os.path.exists(path) else None


def _download(address: Address, listed: Listing, sidecars: bool) -> Fetched:
    paths, commit = listed
    main, warnings = _choose(address, paths)
    if main.endswith(".gguf"):
        address = address._replace(path=main)
        return Fetched(large_file(address, commit), {}, tuple(warnings), address)
    if main.endswith(names.WEIGHTS):
        raise VocabdumpError(
            f"{main} contains weights, and no vocabulary",
            "give the model's id alone",
            subject=address.repo,
        )
    folder, name = posixpath.split(main)
    try:
        local = _download_all(address._replace(path=folder), _needed(main, paths, sidecars))
    finally:
        _keep_listing(address, listed)
    inputs.remember_folder(os.path.dirname(local[name]))
    vocabulary = (
        None if name in (names.ADAPTER_CONFIG, names.TOKENIZER_CONFIG) else File(local[name])
    )
    return Fetched(vocabulary, local, tuple(warnings), address._replace(path=folder))


def _needed(main: str, paths: list[str], sidecars: bool) -> list[str]:
    """List the files that are read for a vocabulary, relative to its folder."""
    folder, name = posixpath.split(main)
    return [
        other
        for other in _inside(folder, paths)
        if other in (name, names.merges_name(name)) or (sidecars and names.is_sidecar(other, name))
    ]


def _download_all(folder: Address, needed: list[str]) -> dict[str, str]:
    """Download files of one folder, and return the local path of each."""
    local: dict[str, str] = {}
    snapshots = set()
    for name in needed:
        path = posixpath.join(folder.path, name)
        subject = f"{folder.repo}/{path}"
        try:
            local[name] = str(hf_hub_download(folder.repo, path, revision=folder.revision))
        except Exception as error:
            raise _download_error(error, subject, folder.revision) from error
        # When a request fails, the client gives the cached file, which may be of an older commit.
        snapshots.add(Path(local[name]).parents[name.count("/")])
        if len(snapshots) > 1:
            raise VocabdumpError(
                "it is of another commit than the files before it", "try again", subject=subject
            )
    return local


def _listing_file(address: Address) -> Path | None:
    """Return where the list of the files of a cached snapshot is kept, if there is a snapshot."""
    snapshot = cached_path(address._replace(path=""))
    if snapshot is None:
        return None
    return Path(snapshot).parent.parent / ".vocabdump" / f"{Path(snapshot).name}.json"


def _keep_listing(address: Address, listed: Listing) -> None:
    """Store which files the model has, since the cache alone does not show if one is missing."""
    file = _listing_file(address)
    if file and listed.commit in (None, file.stem):
        with suppress(OSError):  # the cache may be read-only
            file.parent.mkdir(exist_ok=True)
            file.write_text(json.dumps(listed.paths))


def _check_complete(address: Address, sidecars: bool) -> None:
    """Refuse a cached model that lacks a file. One that only other programs fetched has no list."""
    file = _listing_file(address)
    if file is None:
        return
    try:
        paths = json.loads(file.read_bytes())
    except (OSError, ValueError):
        return
    main, _ = _choose(address, paths)
    if main.endswith(".gguf"):  # it has no sidecars
        return
    for name in _needed(main, paths, sidecars):
        path = posixpath.join(posixpath.dirname(main), name)
        if cached_path(address._replace(path=path)) is None:
            raise VocabdumpError(
                "the model has this file, but the Hub cache lacks it, and the Hub cannot be asked",
                "run the command again when the Hub can be reached",
                subject=f"{address.repo}/{path}",
            )


def _inside(folder: str, paths: list[str]) -> list[str]:
    """List the paths below a folder, relative to it."""
    start = folder + "/" if folder else ""
    return [path.removeprefix(start) for path in paths if path.startswith(start)]


def _choose(address: Address, paths: list[str]) -> tuple[str, list[str]]:
    """Choose the vocabulary at an address. Return its path, and any warnings."""
    if address.path in paths:
        return address.path, []
    if address.path.startswith(":"):
        return _of_quantization(address, paths), []
    where = posixpath.join(address.repo, address.path).rstrip("/")
    inside = _inside(address.path, paths)
    if not inside:
        raise VocabdumpError(
            "no such file or folder, here or in this Hub model", "check the name", subject=where
        )
    if name := _preferred(inside, where):
        return posixpath.join(address.path, name), []
    if name := _preferred(_inside(names.TOKENIZER_FOLDER, inside), where):
        warnings = names.other_tokenizers(path.partition("/")[0] for path in inside)
        return posixpath.join(address.path, names.TOKENIZER_FOLDER, name), warnings
    if models := sorted(filter(names.is_gguf, inside), key=lambda path: path.count("/")):
        warnings = []
        if len({names.without_quantization(model) for model in models}) > 1:
            raise VocabdumpError(
                f"its GGUF files may be of different models ({first_few(models, 4)})",
                f"name one, as in {where}/{models[0]}",
                subject=where,
            )
        if len(models) > 1:
            warnings.append(
                f"{where} has {len(models)} GGUF files, and {models[0]} was read; for another, "
                f"give {where}/NAME.gguf"
            )
        return posixpath.join(address.path, models[0]), warnings
    for name in (names.ADAPTER_CONFIG, names.TOKENIZER_CONFIG):  # each may say why there is none
        if name in inside and not any(map(names.is_vocabulary, map(posixpath.basename, inside))):
            return posixpath.join(address.path, name), []
    raise _no_tokenizer(inside, where)


def _of_quantization(address: Address, paths: list[str]) -> str:
    """Find the GGUF file that llama.cpp and Ollama name as `org/model:Q4_K_M`."""
    models = list(filter(names.is_gguf, paths))
    name = re.compile(rf"(?i)(?<![a-z0-9]){re.escape(address.path[1:])}(?!\w)")
    found = list(filter(name.search, models))
    if len(found) != 1:
        raise VocabdumpError(
            f"{len(found)} of its GGUF files have that name",
            f"add one of its files to the model's id ({first_few(found or models or paths, 8)})",
            subject=address.repo + address.path,
        )
    return found[0]


def _preferred(paths: list[str], where: str) -> str | None:
    """Choose among the files at the top of a folder. GGUF files are left for later."""
    top = [path for path in paths if "/" not in path and not path.endswith(".gguf")]
    return names.preferred_name(top, where)


def _no_tokenizer(paths: list[str], where: str) -> VocabdumpError:
    folders = [
        posixpath.dirname(path) for path in paths if names.is_vocabulary(posixpath.basename(path))
    ]
    if folders:
        advice = f"give one of its folders, as in {where}/{min(folders)}"
    else:
        advice = "give the path of a file in it"
    return VocabdumpError("this Hub model has no tokenizer file there", advice, subject=where)


def _in_cache(address: Address) -> str | None:
    """Return the local path of an address, if the cache has a vocabulary there."""
    snapshot = cached_path(address._replace(path=""))
    files = filter(Path.is_file, Path(snapshot).rglob("*")) if snapshot else ()
    paths = sorted(file.relative_to(snapshot or "").as_posix() for file in files)
    try:
        main, _ = _choose(address, paths)
    except VocabdumpError:
        if sum(map(names.is_gguf, paths)) > 1:  # the error says how to choose
            raise
        return None
    return cached_path(address._replace(path=main) if main.endswith(".gguf") else address)


class RemoteFile(File):
    """A large file, of which only the parts that are read are fetched.

    `HfFileSystem` cannot do this job. If a mirror ignores the range, it downloads the whole file,
    and then gives the file's first bytes as if they were that range.
    """

    def __init__(self, address: Address) -> None:
        super().__init__(f"{address.repo}/{address.path}")
        self.is_remote = True
        self._address = address
        self._start = b""  # what has been fetched of it; metadata is read more than once
        self._size: int | None = None

    def open(self) -> BinaryIO:
        return cast(BinaryIO, _Stream(self))

    def _open(self) -> BinaryIO:
        raise self.error(
            "its content does not match its name, so it is not downloaded",
            "check the file on the Hub",
        )

    def size(self) -> int:
        if self._size is None:
            self._start = self._fetch(0, _AHEAD)
        return self._size or 0

    def read_range(self, start: int, stop: int) -> bytes:
        """Read some bytes. What follows closely on the start that is kept is added to it."""
        stop = min(stop, self.size())
        if stop <= start:
            return b""
        kept = len(self._start)
        if start <= kept < stop <= kept + _AHEAD:
            self._start += self._fetch(kept, min(kept + _AHEAD, self.size()))
        if stop <= len(self._start):
            return self._start[start:stop]
        return self._fetch(start, stop)

    def _fetch(self, start: int, stop: int, retries: int = _RETRIES) -> bytes:
        """Request a range of bytes, again if the connection drops, and learn the file's size."""
        repo, revision, path = self._address
        url = hf_hub_url(repo, path, revision=revision)
        headers = build_hf_headers()
        headers |= {"Range": f"bytes={start}-{stop - 1}", "Accept-Encoding": "identity"}
        try:
            with _silence(), _request(url, headers) as response:
                if response.status_code >= 400:
                    _body(response)  # the client looks at it for its message
                    hf_raise_for_status(response)
                self._size = self._size_from(response.headers, start, stop)
                data = _body(response)
        except VocabdumpError:
            raise
        except Exception as error:  # network errors have no common class in the client's versions
            if retries and _status(error) is None:
                time.sleep(1)
                return self._fetch(start, stop, retries - 1)
            raise _hub_error(error, self.path, revision, may_be_path=False) from error
        if len(data) != min(stop, self._size) - start:
            raise self.error("the server sent less or more than was asked for", "try again")
        return data

    def _size_from(self, headers: Mapping[str, str], start: int, stop: int) -> int:
        """Read the file's size, and refuse an answer that is about to send too much."""
        if part := re.fullmatch(rf"bytes {start}-\d+/(\d+)", headers.get("Content-Range", "")):
            return int(part[1])
        whole = int(headers.get("Content-Length", stop + 1))
        if start or whole > stop:
            raise self.error(
                "the server does not send parts of a file", "download it, and give its path"
            )
        return whole


def _request(url: str, headers: dict[str, str]) -> Any:
    """Start a GET request, which the client repeats while the server is busy."""
    options: dict[str, Any] = {
        "headers": headers,
        "timeout": constants.HF_HUB_DOWNLOAD_TIMEOUT,
        "max_retries": _RETRIES,
        "retry_on_status_codes": _BUSY,
        "retry_on_exceptions": (),
    }
    if hasattr(utils, "http_stream_backoff"):  # since huggingface_hub 1.0
        return utils.http_stream_backoff("GET", url, **options)
    return closing(http_backoff("GET", url, stream=True, **options))


def _body(response: Any) -> bytes:
    return bytes(response.read() if hasattr(response, "read") else response.content)


class _Stream(io.RawIOBase):
    def __init__(self, file: RemoteFile) -> None:
        self._file = file
        self._position = 0

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        if whence == os.SEEK_CUR:
            offset += self._position
        elif whence == os.SEEK_END:
            offset += self._file.size()
        self._position = offset
        return offset

    def read(self, size: int = -1, /) -> bytes:
        stop = self._file.size() if size < 0 else self._position + size
        data = self._file.read_range(self._position, stop)
        self._position += len(data)
        return data


def _hub_error(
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


def _download_error(error: Exception, subject: str, revision: str | None) -> VocabdumpError:
    """Describe the failure to fetch one file that the Hub lists."""
    if _status(error) == 404:
        return VocabdumpError(
            "the Hub lists this file, but does not give it (404)",
            "try again, or check HF_ENDPOINT",
            subject=subject,
        )
    return _hub_error(error, subject, revision, may_be_path=False)


def _status(error: Exception) -> int | None:
    return getattr(getattr(error.__cause__ or error, "response", None), "status_code", None)


def _reason(error: Exception) -> str:
    """Return the server's own words after a colon, or "" if it gave none."""
    message = getattr(error.__cause__, "server_message", None) or getattr(
        error, "server_message", None
    )
    return f": {printable(' '.join(message.split())[:300])}" if message else ""


@contextmanager
def _silence() -> Iterator[None]:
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
