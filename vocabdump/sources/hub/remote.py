"""A large file on the Hub, of which only the parts that are read are fetched."""

import io
import os
import re
from collections.abc import Mapping
from contextlib import closing
from typing import Any, BinaryIO, cast

from huggingface_hub import hf_hub_url, utils
from huggingface_hub.utils import (  # type: ignore[attr-defined]
    build_hf_headers,
    hf_raise_for_status,
    http_backoff,
)

from vocabdump.errors import VocabdumpError
from vocabdump.sources.file import File
from vocabdump.sources.hub.address import Address
from vocabdump.sources.hub.client import TIMEOUT, hub_error, silence

_AHEAD = 2**21  # bytes that are fetched at once from the start of a file
_BUSY = (429, 500, 502, 503, 504)
_RETRIES = 3  # the client waits 1, 2 and 4 seconds, or as long as the server asks


class RemoteFile(File):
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

    def _fetch(self, start: int, stop: int) -> bytes:
        """Request a range of bytes, and learn the file's size from the answer."""
        repo, revision, path = self._address
        url = hf_hub_url(repo, path, revision=revision)
        headers = build_hf_headers()
        headers |= {"Range": f"bytes={start}-{stop - 1}", "Accept-Encoding": "identity"}
        try:
            with silence(), _request(url, headers) as response:
                if response.status_code >= 400:
                    _body(response)  # the client looks at it for its message
                    hf_raise_for_status(response)
                self._size = self._size_from(response.headers, start, stop)
                data = _body(response)
        except VocabdumpError:
            raise
        except Exception as error:  # network errors have no common class in the client's versions
            raise hub_error(error, self.path, revision, may_be_path=False) from error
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
        "timeout": TIMEOUT,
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
