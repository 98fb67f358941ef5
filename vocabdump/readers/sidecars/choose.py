"""Merge the files beside a vocabulary into its metadata, leaving out those of another vocabulary."""

from collections.abc import Callable
from contextlib import suppress

from vocabdump.arguments import option
from vocabdump.errors import VocabdumpError
from vocabdump.readers.checks import refuse_stand_ins
from vocabdump.readers.draft import Draft
from vocabdump.readers.formats import tokenizer_json
from vocabdump.readers.sidecars import parse as configs
from vocabdump.sources import names
from vocabdump.sources.file import AGAIN, File
from vocabdump.text.display import quote
from vocabdump.text.utf8 import loose_bytes
from vocabdump.vocab.facts import LeftOut, Metadata

# A broken one of these is named and left out, since they do not change the records.
_MODEL_FILES: dict[str, Callable[[File], Metadata]] = {
    names.MODEL_CONFIG: configs.model_config,
    names.GENERATION_CONFIG: configs.model_config,
    names.CHAT_TEMPLATE: configs.chat_template,
    names.CHAT_TEMPLATE_JSON: configs.tokenizer_config,
}


def read_sidecars(draft: Draft, files: dict[str, File]) -> None:
    """Choose among the files as transformers does."""
    meta = draft.meta
    try:
        _read_token_files(draft, files)
    except VocabdumpError as error:
        raise VocabdumpError(
            f"{error} (or pass {option('sidecars', False)}, to read the vocabulary alone)"
        ) from None
    more_templates = [name for name in sorted(files) if name.startswith(names.MORE_TEMPLATES + "/")]
    for name, read in (_MODEL_FILES | dict.fromkeys(more_templates, configs.chat_template)).items():
        if name in files:
            try:
                _merge(draft, files[name], read(files[name]))
            except VocabdumpError as error:
                _leave_out(draft, files[name], str(error).removeprefix(f"{files[name].path}: "))
    if any(
        file.endswith(".jinja") for file, _ in meta.templates
    ):  # these override the templates in the config
        meta.templates = [each for each in meta.templates if each[0] != names.TOKENIZER_CONFIG]
    # special_tokens_map.json overrides the config, where it is read. A role in the vocabulary file comes last.
    order = [names.SPECIAL_TOKENS_MAP, names.TOKENIZER_CONFIG]
    meta.roles.sort(key=lambda role: order.index(role.file) if role.file in order else len(order))


def _read_token_files(draft: Draft, files: dict[str, File]) -> None:
    """These change the records, so a broken one is an error. Earlier files take precedence."""

    def merge(name: str, read: Callable[[File], Metadata]) -> None:
        if name in files:
            _merge(draft, files[name], read(files[name]))

    if names.TOKENIZER_JSON in files and draft.format != tokenizer_json.FORMAT:
        _read_tokenizer_json(draft, files[names.TOKENIZER_JSON])
    merge(names.TOKENIZER_CONFIG, configs.tokenizer_config)
    if (
        "added_tokens_decoder" not in draft.meta.settings
    ):  # it takes the place of the two older files
        merge(names.SPECIAL_TOKENS_MAP, configs.tokenizer_config)
        merge(names.ADDED_TOKENS, configs.added_tokens)
    elif names.ADDED_TOKENS in files:
        with suppress(VocabdumpError):  # other loaders still read it, so `special` compares it
            draft.meta.superseded = configs.added_tokens(files[names.ADDED_TOKENS]).listings
        known = {*draft.table.ids, *(token.id for token in draft.meta.listings)}
        if lost := [token for token in draft.meta.superseded if token.id not in known]:
            draft.meta.warnings.append(
                f"{names.ADDED_TOKENS} is not read, as in transformers, because {names.TOKENIZER_CONFIG} has "
                f"added_tokens_decoder; to keep its {quote(lost[0].content)}, list that there"
            )


def _read_tokenizer_json(draft: Draft, file: File) -> None:
    refuse_stand_ins(file)
    if not tokenizer_json.matches(file):
        raise file.error(f"it holds no vocabulary; {AGAIN}")
    other = tokenizer_json.read(file, None)
    for id, key, data in zip(other.table.ids, other.table.keys, other.table.data, strict=True):
        row = draft.table.row_of(id)
        if row is not None and draft.table.keys[row] != key and draft.table.data[row] != data:
            _contradicts(draft, file, id, key, draft.table.keys[row])
            return
    # Its pipeline is this vocabulary's only if it has the same tokens, so that it emits no other id.
    ids = {*draft.table.ids, *(token.id for token in draft.meta.listings + other.meta.listings)}
    same_tokens = ids == {*other.table.ids, *(token.id for token in other.meta.listings)}
    if _merge(draft, file, other.meta) and same_tokens:
        draft.meta.pipeline = other.meta.pipeline
        draft.meta.byte_level_decoder = other.meta.byte_level_decoder


def _merge(draft: Draft, file: File, other: Metadata) -> bool:
    meta, table = draft.meta, draft.table
    known = {token.id: token.content for token in meta.listings} if other.listings else {}
    for token in other.listings:
        row = table.row_of(token.id)
        ours = known.get(token.id, token.content) if row is None else table.keys[row]
        if ours != token.content and (row is None or table.data[row] != loose_bytes(token.content)):
            _contradicts(draft, file, token.id, token.content, ours)
            return False
    meta.files.append(file.path)
    meta.warnings += file.warnings
    meta.listings += other.listings
    meta.roles += other.roles
    meta.config_ids += other.config_ids
    meta.templates += other.templates
    meta.settings = other.settings | meta.settings
    meta.embedding_rows = meta.embedding_rows or other.embedding_rows
    meta.tokenizer_class = meta.tokenizer_class or other.tokenizer_class
    meta.adds_bos = other.adds_bos if meta.adds_bos is None else meta.adds_bos
    return True


def _contradicts(draft: Draft, file: File, id: int, theirs: str, ours: str) -> None:
    reason = f"it gives id {id} to {quote(theirs)}, not {quote(ours)}, so it belongs to another vocabulary"
    _leave_out(draft, file, reason, id)


def _leave_out(draft: Draft, file: File, reason: str, id: int | None = None) -> None:
    draft.meta.left_out.append(LeftOut(file.path, reason, id))
    draft.meta.warnings.append(f"{file.path} is left out: {reason}")
