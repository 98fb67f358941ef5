"""The vocab.json of MMS: a table of keys for each language, of which `target_lang` picks one."""

from vocabdump.errors import did_you_mean
from vocabdump.readers.draft import Draft
from vocabdump.readers.formats.vocab_json import read_entries
from vocabdump.readers.json_file import parse_object
from vocabdump.readers.sidecars.parse import tokenizer_config
from vocabdump.sources.file import File
from vocabdump.sources.names import TOKENIZER_CONFIG


def matches(file: File) -> bool:
    tables = list((parse_object(file, dict) or {}).values())
    return bool(tables) and all(
        isinstance(each, dict) and set(map(type, each.values())) == {int} for each in tables
    )


def read(file: File, spelling_override: str | None) -> Draft:
    tables = parse_object(file, dict) or {}
    config = file.beside.get(TOKENIZER_CONFIG)
    language = tokenizer_config(config).settings.get("target_lang") if config else None
    if language is None and len(tables) == 1:
        (language,) = tables
    if not isinstance(language, str) or language not in tables:
        choices = (
            did_you_mean(language, list(tables))
            if isinstance(language, str)
            else ", ".join(list(tables)[:5])
        )
        raise file.error(
            f"it has a vocabulary for each of {len(tables):,} languages ({choices}); "
            f"name one as target_lang in a {TOKENIZER_CONFIG} beside it"
        )
    return read_entries(file, tables[language], spelling_override, language)
