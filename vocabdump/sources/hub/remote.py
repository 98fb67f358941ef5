"""A large file on the Hub, of which only the parts that are read are fetched."""

import io
import os
import re
from contextlib import closing
from typing import Any, BinaryIO, cast

from huggingface_hub import hf_hub_url
from huggingface_hub.utils import build_hf_headers, get_session, hf_raise_for_status  # type: ignore[attr-defined]

from vocabdump.errors import VocabdumpError
from vocabdump.sources.file import File
from vocabdump.sources.hub.address import Address
from vocabdump.sources.hub.client import TIMEOUT, explain, silence

_AHEAD = 2**21  # bytes that are fetched at once from the start of a file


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
            "its start is not what its name promises, so it is not downloaded",
            "check the file on the Hub",
        )

    def size(self) -> int:
        if self._size is None:
            self._start = self._fetch(0, _AHEAD)
        return self._size or 0

    def read_range(self, start: int, stop: int) -> bytes:
        stop, have = min(stop, self.size()), len(self._start)
        if start <= have < stop <= have + _AHEAD:
            self._start += self._fetch(have, min(have + _AHEAD, self.size()))
        return (
            self._start[start:stop]
            if stop <= max(start, len(self._start))
            else self._fetch(start, stop)
        )

    def _fetch(self, start: int, stop: int) -> bytes:
        """The body is read only once the server has agreed to send a part."""
        repo, revision, path = self._address
        url = hf_hub_url(repo, path, revision=revision)
        headers = build_hf_headers() | {
            "Range": f"bytes={start}-{stop - 1}",
            "Accept-Encoding": "identity",
        }
        try:
            with silence(), _request(url, headers) as response:
                if response.status_code >= 400:
                    _body(response)
                    hf_raise_for_status(response)
                part = re.fullmatch(
                    rf"bytes {start}-\d+/(\d+)", response.headers.get("Content-Range", "")
                )
                whole = int(response.headers.get("Content-Length", stop + 1))
                if not part and (start or whole > stop):
                    raise self.error(
                        "the server does not send parts of a file", "download it, and give its path"
                    )
                self._size, data = int(part[1]) if part else whole, _body(response)
        except VocabdumpError:
            raise
        except (
            Exception
        ) as error:  # network errors share no base class across the client's versions
            raise self.error(
                explain(error, revision).removeprefix("no such file or folder, and ")
            ) from error
        if len(data) != min(stop, self._size) - start:
            raise self.error("the server sent less or more than was asked for", "try again")
        return data


def _request(url: str, headers: dict[str, str]) -> Any:
    """The client's session is httpx's from version 1.0 on, and that of requests before."""
    session: Any = get_session()
    if callable(session.stream):
        return session.stream("GET", url, headers=headers, timeout=TIMEOUT, follow_redirects=True)
    return closing(session.get(url, headers=headers, timeout=TIMEOUT, stream=True))


def _body(response: Any) -> bytes:
    return bytes(response.read() if hasattr(response, "read") else response.content)


class _Stream(io.RawIOBase):
    def __init__(self, file: RemoteFile) -> None:
        self._file, self._position = file, 0

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        self._position = (
            offset
            + {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self._file.size()}[whence]
        )
        return self._position

    def read(self, size: int = -1, /) -> bytes:
        data = self._file.read_range(
            self._position, self._file.size() if size < 0 else self._position + size
        )
        self._position += len(data)
        return data
