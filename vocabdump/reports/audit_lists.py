"""The tokens of `audit --list`, with their extra columns."""

from vocabdump.analysis.audit.fragments import fragments
from vocabdump.analysis.audit.reachability import unreachable
from vocabdump.analysis.audit.summary import duplicates
from vocabdump.vocab import Token, Vocab
from vocabdump.vocab.columns import Extra

Listing = tuple[list[Token], dict[str, Extra]]


def _fragments(vocab: Vocab) -> Listing:
    found = fragments(vocab)
    return [each.token for each in found], {
        "opens": Extra("text", [each.opens for each in found]),
        "scripts": Extra("text", ["+".join(each.scripts) or None for each in found]),
        "found_in_ids": Extra("ints", [[token.id for token in each.found_in] for each in found]),
        "found_in": Extra("texts", [[token.text for token in each.found_in] for each in found]),
        "examples": Extra("text", [each.examples or None for each in found]),
    }


def _first_scripts(field: str | None) -> str | None:
    """A lead byte can open dozens of scripts, too many for a table."""
    names = (field or "").split("+")
    return f"{names[0]}+{names[1]}+{len(names) - 2} more" if len(names) > 3 else field


def _unreachable(vocab: Vocab) -> Listing:
    found = unreachable(vocab)
    return [each.token for each in found], {
        "cause": Extra("text", [each.cause for each in found]),
        "encodes_to": Extra("ints", [list(each.encodes_to) for each in found]),
    }


def _duplicates(vocab: Vocab) -> Listing:
    groups = duplicates(vocab)
    return [token for group in groups for token in group], {
        "first_id": Extra("int", [group[0].id for group in groups for _ in group]),
        "copies": Extra("int", [len(group) for group in groups for _ in group]),
    }


def listing(vocab: Vocab, name: str, for_table: bool) -> Listing:
    tokens, extra = {"fragments": _fragments, "unreachable": _unreachable, "duplicates": _duplicates}[name](vocab)
    if for_table and "scripts" in extra:
        extra["scripts"] = Extra("text", list(map(_first_scripts, extra["scripts"].values)))
    return tokens, extra
