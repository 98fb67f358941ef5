"""How people name a model on the Hub: an id, or a URL."""

import os
import re

from vocabdump.arguments import option
from vocabdump.errors import VocabdumpError
from vocabdump.sources.names import Address

_NAME = r"\w[\w.-]*"
_REVISION = r"refs/(?:pr|convert)/[^/]+|[^/]+"
_ID = rf"(?P<repo>(?:{_NAME}/)?{_NAME})(?:@(?P<revision>{_REVISION}))?(?:/(?P<path>[^\\\0]*))?"
_PAGE = (
    rf"(?P<repo>(?:{_NAME}/)??{_NAME})"
    rf"(?:/(?:tree|blob|resolve|raw)/(?P<revision>{_REVISION})(?:/(?P<path>.*))?|/?)"
)
_HOSTS = r"(?:https?://)?(?:www\.)?(?:huggingface\.co|hf\.co|hf-mirror\.com)"
_TIKTOKEN_ENCODING = r"([a-z]+[0-9]+k)_(?:base|edit|harmony)"
_FILE_ENDING = (
    r"\.(jsonl?|txt|model|gguf|tiktoken|spm|vocab|jinja|csv|tsv|parquet|bin|safetensors)$"
)


def hub_address(source: str, revision: str | None, may_be_id: bool) -> Address:
    """Parse a SOURCE that is not a local path.

    What looks like a mistyped path is reported as that, without a request to the Hub.
    """
    from urllib.parse import unquote

    if encoding := re.fullmatch(_TIKTOKEN_ENCODING, source):
        file = f"{encoding[1]}_base.tiktoken"
        raise VocabdumpError(
            "this is the name of a tiktoken encoding, and not a file or a Hub model",
            f"download https://openaipublic.blob.core.windows.net/encodings/{file}, and give "
            "that file",
            subject=source,
        )
    name, quantization = re.findall(r"(?s)\A(.*?/[^/]*?(?=:)|.*)(:[\w.-]+|)\Z", source)[0]
    url = _url(name)
    match = url or re.fullmatch(_ID, name, re.ASCII)
    if not match or not may_be_id:
        raise _no_such_path(source)
    stated = unquote(match["revision"] or "")
    if stated and revision and stated != revision:
        raise VocabdumpError(
            f"{source} names a revision, and {option('revision', revision)} another", "give one"
        )
    path = unquote(match["path"] or "").strip("/")
    address = Address(match["repo"], stated or revision, path + quantization)
    if not url and not address.revision:
        if re.search(_FILE_ENDING, address.repo, re.IGNORECASE):
            raise _no_such_path(source)
        if os.path.isdir(os.path.dirname(address.repo)):
            raise _no_such_path(source, f", or add {option('revision', 'main')} if it is a Hub id")
    return address


def _no_such_path(source: str, more_advice: str = "") -> VocabdumpError:
    return VocabdumpError(
        "no such file or folder", f"check the path{more_advice}", subject=source or "''"
    )


def _url(source: str) -> re.Match[str] | None:
    """Match the part of a URL after its host. Return None if the source is not a URL."""
    endpoint = re.escape(os.environ.get("HF_ENDPOINT", "").rstrip("/")) or _HOSTS
    start = re.match(rf"(?P<scheme>hf://)(?:models/)?|(?:{_HOSTS}|{endpoint})/", source)
    if start:
        rest = re.split("[?#]", source[start.end() :])[0]
        match = re.fullmatch(_ID if start["scheme"] else _PAGE, rest, re.ASCII)
        if match and not rest.startswith(("datasets/", "spaces/")):
            return match
    elif not re.match(r"\w{2,}://", source):
        return None
    raise VocabdumpError(
        "this is not a model on the Hugging Face Hub",
        "download the file, and give its path",
        subject=source,
    )
