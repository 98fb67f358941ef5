"""The ways in which people name a model, a folder or a file on the Hugging Face Hub."""

import os
import re
from typing import NamedTuple

from vocabdump.arguments import option
from vocabdump.errors import VocabdumpError

_NAME = r"\w[\w.-]*"
_REVISION = r"refs/(?:pr|convert)/[^/]+|[^/]+"
_ID = rf"(?P<repo>(?:{_NAME}/)?{_NAME})(?:@(?P<revision>{_REVISION}))?(?:/(?P<path>[^\\\0]*))?"
_PAGE = rf"(?P<repo>(?:{_NAME}/)??{_NAME})(?:/(?:tree|blob|resolve|raw)/(?P<revision>{_REVISION})(?:/(?P<path>.*))?|/?)"
_HOSTS = r"(?:https?://)?(?:www\.)?(?:huggingface\.co|hf\.co|hf-mirror\.com)"
_FILE_ENDING = (
    r"\.(jsonl?|txt|model|gguf|tiktoken|spm|vocab|jinja|csv|tsv|parquet|bin|safetensors)$"
)


class Address(NamedTuple):
    repo: str
    revision: str | None
    path: str  # of a folder or file in the repository; "" for its top


def hub_address(source: str, revision: str | None, may_be_id: bool) -> Address:
    """For a SOURCE that is no local path. A mistyped path is reported as that, without a trip to the network."""
    match = _url(source) or re.fullmatch(_ID, source, re.ASCII)
    missing = f"{source or repr(source)}: no such file or folder; check the path"
    if not match or not may_be_id:
        raise VocabdumpError(missing)
    from urllib.parse import unquote

    stated = unquote(match["revision"]) if match["revision"] else None
    if stated and revision and stated != revision:
        raise VocabdumpError(
            f"{source} names a revision, and {option('revision', revision)} another", "give one"
        )
    address = Address(match["repo"], stated or revision, unquote(match["path"] or "").strip("/"))
    if match.string == source and not address.revision:
        if re.search(_FILE_ENDING, address.repo, re.IGNORECASE):
            raise VocabdumpError(missing)
        if os.path.isdir(os.path.dirname(address.repo)):
            raise VocabdumpError(
                f"{missing}, or add {option('revision', 'main')} if it is a Hub id"
            )
    return address


def _url(source: str) -> re.Match[str] | None:
    endpoint = re.escape(os.environ.get("HF_ENDPOINT", "").rstrip("/")) or _HOSTS
    start = re.match(rf"(hf://)(?:models/)?|(?:{_HOSTS}|{endpoint})/", source)
    if not start and not re.match(r"\w{2,}://", source):
        return None
    rest = re.split("[?#]", source[start.end() :])[0] if start else ""
    match = re.fullmatch(_ID if start and start[1] else _PAGE, rest, re.ASCII)
    if not match or rest.startswith(("datasets/", "spaces/")):
        raise VocabdumpError(
            "this is no model on the Hugging Face Hub",
            "download the file, and give its path",
            subject=source,
        )
    return match
