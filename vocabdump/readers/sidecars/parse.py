"""What each config file of a model folder says. Each function reads one file into a fresh Metadata."""

from typing import Any

from vocabdump.readers.checks import check_id, check_one_key_per_id, refuse_stand_ins
from vocabdump.readers.draft import Listed
from vocabdump.readers.json_file import parse_carefully, typed
from vocabdump.sources.file import AGAIN, File
from vocabdump.text.display import quote
from vocabdump.vocab.facts import AddedToken, ConfigId, Json, Metadata, Origin, Role

_LISTS = ("extra_special_tokens", "additional_special_tokens", "model_specific_special_tokens")
_KEPT = (
    "add_eos_token",
    "add_prefix_space",
    "do_lower_case",
    "strip_accents",
    "tokenize_chinese_chars",
)
_KEPT_FOR_READERS = ("added_tokens_decoder", "target_lang", "word_delimiter_token")
_MAIN_ROLES = ("bos", "eos", "unk", "pad", "sep", "cls", "mask")
# The parts of a multimodal config that use the text vocabulary; its other parts may have their own.
_TEXT_CONFIGS = ("text_config", "llm_config", "language_config", "thinker_config", "decoder")


def _settings(file: File) -> Json:
    def without_repeats(pairs: list[tuple[str, Any]]) -> Json:
        entries: Json = {}
        for key, value in pairs:
            if key in entries and entries[key] != value:
                if key.isdecimal() and isinstance(value, dict) and "content" in value:
                    raise file.error(
                        f"id {key} is listed twice, with different tokens; give each its own id"
                    )
                file.warnings.append(f"{file.name} has {quote(key)} twice; the later value counts")
            entries[key] = value
        return entries

    refuse_stand_ins(file)
    document = parse_carefully(file, without_repeats)
    if not isinstance(document, dict):
        raise file.error(f"it is not a JSON object; {AGAIN}")
    return document


def tokenizer_config(file: File) -> Metadata:
    """tokenizer_config.json, and the files that hold a part of it."""
    settings = _settings(file)
    meta = Metadata(
        roles=_roles(file, settings),
        settings={key: settings[key] for key in (*_KEPT, *_KEPT_FOR_READERS) if key in settings},
    )
    entries = typed(
        file, settings.get("added_tokens_decoder") or {}, dict[str, Any], "added_tokens_decoder"
    )
    for id, entry in entries.items():
        number = int(id) if id.isascii() and id.isdigit() and len(id) < 20 else id
        listed = typed(file, entry, Listed, f"added_tokens_decoder {id}")
        meta.listings.append(listed.as_added(file, number, Origin.TOKENIZER_CONFIG))
    check_one_key_per_id(file, meta.listings)

    template = settings.get("chat_template")
    named = template if isinstance(template, dict) else {"default": template}
    if isinstance(template, list):
        items = [each if isinstance(each, dict) else {"template": each} for each in template]
        named = {
            str(each.get("name", place)): each.get("template") for place, each in enumerate(items)
        }
    in_order = [named[name] for name in sorted(named, key=lambda name: name != "default")]
    meta.templates = [(file.name, text) for text in in_order if isinstance(text, str)]
    if isinstance(settings.get("tokenizer_class"), str):
        meta.tokenizer_class = settings["tokenizer_class"]
    if isinstance(settings.get("add_bos_token"), bool):
        meta.adds_bos = settings["add_bos_token"]
    return meta


def _roles(file: File, settings: Json) -> list[Role]:
    named = [(key, value) for key, value in settings.items() if key.endswith("_token")]
    for key in _LISTS:
        values = settings.get(key) or []
        if not isinstance(values, dict | list):
            raise file.error(f'"{key}" is neither a list nor an object; correct it, or {AGAIN}')
        named += (
            values.items() if isinstance(values, dict) else [("listed", value) for value in values]
        )
    roles = []
    for key, value in named:
        name = key.removesuffix("_token")
        content = value.get("content") if isinstance(value, dict) else value
        if isinstance(content, str):
            roles += [Role(name, content, file.name)] if content else []
        elif value is not None and name in (*_MAIN_ROLES, "listed"):
            where = "a special-token list" if name == "listed" else f'"{key}"'
            raise file.error(
                f"{where} holds {repr(value)[:40]}, not a token's text; correct it, or {AGAIN}"
            )
    return roles


def added_tokens(file: File) -> Metadata:
    tokens = [
        AddedToken(check_id(file, id, content), content, None, Origin.ADDED_TOKENS_JSON, file.name)
        for content, id in _settings(file).items()
    ]
    check_one_key_per_id(file, tokens)
    return Metadata(listings=tokens)


def chat_template(file: File) -> Metadata:
    refuse_stand_ins(file, may_be_html=True)
    return Metadata(templates=[(file.name, file.text())])


def model_config(file: File) -> Metadata:
    """config.json and generation_config.json: the size of the embedding, and every token id."""
    meta = Metadata()
    sections = [("", _settings(file))]
    for prefix, section in sections:  # grows as nested configs are found
        sizes = []
        for key, value in section.items():
            if key in _TEXT_CONFIGS and isinstance(value, dict):
                sections.append((f"{prefix}{key}.", value))
            elif value is None:
                continue
            elif key == "model_type" and isinstance(value, str):
                meta.settings.setdefault(key, value)
            elif key == "architectures" and "ForCTC" in str(value):
                meta.settings["ctc"] = True
            elif key in ("vocab_size", "padded_vocab_size"):
                sizes.append(_whole_number(file, key, value))
            elif key.endswith(("_token_id", "_token_index")):
                ids = [
                    _whole_number(file, key, id)
                    for id in (value if isinstance(value, list) else [value])
                ]
                meta.config_ids += [ConfigId(file.name, prefix + key, id) for id in ids if id >= 0]
        meta.embedding_rows = (
            max(sizes, default=0) or meta.embedding_rows
        )  # the text model's own config wins
    return meta


def base_model(file: File) -> str | None:
    """What adapter_config.json names."""
    name = _settings(file).get("base_model_name_or_path")
    return name if isinstance(name, str) and name else None


def _whole_number(file: File, key: str, value: object) -> int:
    if type(value) is not int or abs(value) >= 2**63:
        raise file.error(f'"{key}" holds {repr(value)[:40]}; write a whole number')
    return value
