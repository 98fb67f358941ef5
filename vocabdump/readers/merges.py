"""Pass over the merges of a tokenizer.json. They are most of the file, and only the encoder needs them."""

import re

import orjson


def without_merges(content: bytes) -> bytes:
    """JSON with its list of merges emptied, if that list is valid; else the JSON as it is.

    orjson checks a whole value before it builds any object. Given the list and the rest of the file, it
    therefore proves the list valid at little cost, and then fails on the rest, saying where that starts.

    >>> without_merges(b'{"model": {"merges": ["a ]", ["b", "c"]], "dropout": null}}')
    b'{"model": {"merges": [], "dropout": null}}'
    """
    if found := re.search(rb'"merges":\s*(?=\[)', content):
        try:
            orjson.loads(memoryview(content)[found.end() :])
        except orjson.JSONDecodeError as error:
            if error.msg == "unexpected content after document":
                return b"".join([memoryview(content)[: found.end()], b"[]", error.doc[error.pos :].encode()])
    return content
