"""Parse each file beside a vocabulary into what it says."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from vocabdump.readers.file_vocab import Listed
from vocabdump.readers.json_files import parse_settings, typed
from vocabdump.readers.validation import check_id, check_one_key_per_id, refuse_stand_ins
from vocabdump.sources.file import AGAIN, File
from vocabdump.sources.names import CHAT_TEMPLATE
from vocabdump.vocab.facts import (
    MAIN_ROLES,
    MATCH_FLAGS,
    AddedToken,
    ChatTemplate,
    ConfigId,
    FileFacts,
    Json,
    Origin,
    Role,
)

_LISTS = ("extra_special_tokens", "additional_special_tokens", "model_specific_special_tokens")
# The settings that the readers and the rules look at.
_KEPT = (
    "add_eos_token",
    "add_prefix_space",
    "added_tokens_decoder",
    "do_lower_case",
    "extra_ids",
    "extra_special_tokens",
    "keep_accents",
    "language_codes",
    "legacy",
    "legacy_behaviour",
    "separate_vocabs",
    "split_special_tokens",
    "src_lang",
    "strip_accents",
    "tokenize_chinese_chars",
    "word_delimiter_token",
    *(f"{role}_token" for role in MAIN_ROLES),  # null switches the class's default off
)
# The parts of a multimodal config that use the text vocabulary. Other parts may have their own.
_TEXT_CONFIGS = ("text_config", "llm_config", "language_config", "thinker_config", "decoder")


@lru_cache(maxsize=1)  # it is first read for renamed placeholders, and can have a megabyte
def parse_tokenizer_config(file: File) -> FileFacts:
    """Parse tokenizer_config.json, or one of the files that have a part of it."""
    settings = parse_settings(file)
    tokenizer_class = settings.get("tokenizer_class")
    adds_bos = settings.get("add_bos_token")
    return FileFacts(
        path=file.path,
        roles=_roles(file, settings),
        listings=_added_tokens_decoder(file, settings),
        templates=_templates(file, settings.get("chat_template")),
        settings={key: settings[key] for key in _KEPT if key in settings},
        tokenizer_class=tokenizer_class if isinstance(tokenizer_class, str) else None,
        adds_bos=adds_bos if isinstance(adds_bos, bool) else None,
    )


def _roles(file: File, settings: Json) -> list[Role]:
    roles = []
    for key, value in _role_entries(file, settings):
        name = key.removesuffix("_token")
        content = value.get("content") if isinstance(value, dict) else value
        if isinstance(content, str):
            if content:
                roles.append(Role(name, content, file.name, flags=_flags(value)))
        elif value is not None and name in (*MAIN_ROLES, "listed"):
            where = "a special-token list" if name == "listed" else f'"{key}"'
            raise file.error(
                f"{where} contains {repr(value)[:40]}, not a token's text",
                f"correct it, or {AGAIN}",
            )
    return roles


def _role_entries(file: File, settings: Json) -> list[tuple[str, Any]]:
    """List the `*_token` settings, and the entries of the special-token lists."""
    entries = [(key, value) for key, value in settings.items() if key.endswith("_token")]
    for key in _LISTS:
        values = settings.get(key) or []
        if isinstance(values, dict):
            entries += values.items()
        elif isinstance(values, list):
            entries += [("listed", value) for value in values]
        else:
            raise file.error(f'"{key}" is neither a list nor an object', f"correct it, or {AGAIN}")
    return entries


def _flags(entry: object) -> tuple[str, ...]:
    """List the flags that are set in a role which is given as an object."""
    if not isinstance(entry, dict):
        return ()
    return tuple(flag for flag in MATCH_FLAGS if entry.get(flag) is True)


def _templates(file: File, stored: object) -> list[ChatTemplate]:
    """Read `chat_template`: one template, a dict by name, or a list of named ones."""
    if isinstance(stored, dict):
        by_name = stored
    elif isinstance(stored, list):
        by_name = {}
        for place, item in enumerate(stored):
            entry = item if isinstance(item, dict) else {"template": item}
            by_name[str(entry.get("name", place))] = entry.get("template")
    else:
        by_name = {"default": stored}
    default_first = sorted(by_name, key=lambda name: name != "default")
    return [
        ChatTemplate(file.name, by_name[name], name)
        for name in default_first
        if isinstance(by_name[name], str)
    ]


def parse_chat_template(file: File) -> FileFacts:
    """Read a .jinja file."""
    refuse_stand_ins(file, may_be_html=True)
    # transformers reads it in text mode, and keeps a byte order mark as part of the template.
    mark = "\ufeff" if file.encoding == "utf-8-sig" else ""
    text = mark + file.text().replace("\r\n", "\n")
    name = "default" if file.name == CHAT_TEMPLATE else file.name.removesuffix(".jinja")
    return FileFacts(path=file.path, templates=[ChatTemplate(file.name, text, name)])


def parse_model_config(file: File) -> FileFacts:
    """Parse config.json or generation_config.json: the embedding's size, and every token id."""
    settings: Json = {}
    config_ids: list[ConfigId] = []
    embedding_rows = None
    suppressed = None
    config = parse_settings(file)
    tokenizer_class = config.get("tokenizer_class")
    for prefix, section in _text_sections(config):
        settings |= _model_settings(section, has_type="model_type" in settings)
        if isinstance(section.get("suppress_tokens"), list):
            suppressed = [id for id in section["suppress_tokens"] if type(id) is int and id >= 0]
        # The text model's own config comes later, and wins.
        keys = [key for key in ("vocab_size", "padded_vocab_size") if section.get(key) is not None]
        rows = max((_whole_number(file, key, section[key]) for key in keys), default=0)
        embedding_rows = rows or embedding_rows
        has_stop = any(entry.is_stop for entry in config_ids)  # the outer config wins
        config_ids += _token_ids(file, prefix, section, None if has_stop else "eos_token_id")
    return FileFacts(
        path=file.path,
        settings=settings,
        config_ids=config_ids,
        embedding_rows=embedding_rows,
        suppress_tokens=suppressed,
        tokenizer_class=tokenizer_class if isinstance(tokenizer_class, str) else None,
    )


def _model_settings(section: Json, has_type: bool) -> Json:
    settings: Json = {}
    if isinstance(section.get("model_type"), str) and not has_type:
        settings["model_type"] = section["model_type"]
    if type(section.get("unpadded_vocab_size")) is int:
        settings["unpadded_vocab_size"] = section["unpadded_vocab_size"]
    if isinstance(stops := section.get("stop_strings"), str | list):
        listed = [stops] if isinstance(stops, str) else stops
        settings["stop_strings"] = [text for text in listed if text and isinstance(text, str)]
    if "ForCTC" in str(section.get("architectures")):
        settings["ctc"] = True
    return settings


def _text_sections(config: Json) -> list[tuple[str, Json]]:
    """List a config and the text configs inside it, outermost first, each with its key's prefix."""
    sections = [("", config)]
    for prefix, section in sections:  # the list grows as nested configs are found
        for key, value in section.items():
            if key in _TEXT_CONFIGS and isinstance(value, dict):
                sections.append((f"{prefix}{key}.", value))
    return sections


def _whole_number(file: File, key: str, value: object) -> int:
    if type(value) is not int or abs(value) >= 2**63:
        raise file.error(f'"{key}" contains {repr(value)[:40]}', "write a whole number")
    return value


def _token_ids(file: File, prefix: str, section: Json, stop_key: str | None) -> Iterator[ConfigId]:
    for key, value in section.items():
        if value is None or not key.endswith(("_token_id", "_token_index")):
            continue
        values = value if isinstance(value, list) else [value]
        for each in values:
            id = _whole_number(file, key, each)
            if id >= 0:
                yield ConfigId(file.name, prefix + key, id, is_stop=key == stop_key)


def _added_tokens_decoder(file: File, settings: Json) -> list[AddedToken]:
    name = "added_tokens_decoder"
    tokens = []
    for key, entry in typed(file, settings.get(name) or {}, dict[str, Any], name).items():
        is_number = key.isascii() and key.isdigit() and len(key) < 20
        listed = typed(file, entry, Listed, f"{name} {key}")
        tokens.append(
            listed.as_added(file, int(key) if is_number else key, Origin.TOKENIZER_CONFIG)
        )
    check_one_key_per_id(file, tokens)
    return tokens


def parse_added_tokens(file: File) -> FileFacts:
    """Parse added_tokens.json, which states no flags."""
    tokens = [
        AddedToken(check_id(file, id, content), content, None, Origin.ADDED_TOKENS_JSON, file.name)
        for content, id in parse_settings(file).items()
    ]
    check_one_key_per_id(file, tokens)
    return FileFacts(path=file.path, listings=tokens)


def base_model(file: File) -> str | None:
    """Return the base model that an adapter_config.json names."""
    name = parse_settings(file).get("base_model_name_or_path")
    return name if isinstance(name, str) and name else None
