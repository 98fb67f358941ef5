"""The vocab.json of MMS: a table of keys for each language, of which `target_lang` picks one."""

from vocabdump.errors import did_you_mean
from vocabdump.readers.file_vocab import FileVocab
from vocabdump.readers.formats import vocab_json
from vocabdump.readers.json_files import parse_settings
from vocabdump.sources.file import File
from vocabdump.sources.names import TOKENIZER_CONFIG
from vocabdump.vocab.facts import Json


def matches(document: Json) -> bool:
    return all(map(vocab_json.has_only_ids, document.values()))


def read(file: File, document: Json, spelling_override: str | None) -> FileVocab:
    language = _language(file, list(document))
    return vocab_json.read(file, document[language], spelling_override, language)


def _language(file: File, languages: list[str]) -> str:
    """Return the language that the config names, or the only one that there is."""
    config = file.beside.get(TOKENIZER_CONFIG)
    stated = parse_settings(config).get("target_lang") if config else None
    if stated is None and len(languages) == 1:
        return languages[0]
    if not isinstance(stated, str):
        choices = ", ".join(languages[:5])
    elif stated in languages:
        return stated
    else:
        choices = did_you_mean(stated, languages)
    raise file.error(
        f"it has a vocabulary for each of {len(languages):,} languages ({choices})",
        f"name one as target_lang in a {TOKENIZER_CONFIG} beside it",
    )
