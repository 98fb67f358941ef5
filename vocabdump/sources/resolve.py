"""Turn a SOURCE (a file, a model folder or a Hub id) into local files."""

import os
import re

from vocabdump.arguments import option
from vocabdump.errors import VocabdumpError
from vocabdump.sources.names import SIDECARS, Source, merges_name, preferred_name

_HUB_ID = r"(\w[\w.-]*/)?\w[\w.-]*"
_FILE_ENDING = r"\.(jsonl?|txt|model|gguf|tiktoken|spm|jinja|csv|tsv|parquet|bin|safetensors)$"


def resolve(source: str, *, revision: str | None, sidecars: bool, may_be_id: bool) -> Source:
    path = source if os.path.lexists(source) else os.path.expanduser(source)
    if not os.path.lexists(path):
        _require_hub_id(source, revision, may_be_id)
        from vocabdump.sources import hub

        return hub.fetch(source, revision, sidecars)
    warnings = (f"{option('revision')} is ignored, because {source} is a local path",) if revision else ()
    if os.path.isdir(path):
        try:
            paths = {name: os.path.join(path, name) for name in os.listdir(path)}
        except OSError as error:
            raise VocabdumpError(f"{source}: cannot list it ({error.strerror}); check its permissions") from None
        files = {name: path for name, path in paths.items() if not os.path.isdir(path)}
        name = preferred_name(files, source)
        return Source(files[name] if name else None, files, warnings)
    # Beside the path as given, not beside its target: the Hub cache links each file to a blob elsewhere.
    names = filter(None, [*SIDECARS, merges_name(os.path.basename(path))])
    beside = {name: os.path.join(os.path.dirname(path), name) for name in names}
    return Source(path, {name: other for name, other in beside.items() if os.path.lexists(other)}, warnings)


def _require_hub_id(source: str, revision: str | None, may_be_id: bool) -> None:
    """Report a mistyped path as a missing file, without a trip to the network."""
    missing = f"{source or repr(source)}: no such file or folder; check the path"
    if not may_be_id or not re.fullmatch(_HUB_ID, source, re.ASCII):
        raise VocabdumpError(missing)
    if revision:
        return
    if re.search(_FILE_ENDING, source, re.IGNORECASE):
        raise VocabdumpError(missing)
    if os.path.isdir(os.path.dirname(source)):
        raise VocabdumpError(f"{missing}, or add {option('revision', 'main')} if it is a Hub id")
