"""A script that renders templates with minijinja: JSON in, JSON out.

It runs as a process of its own, because fuel does not limit compiling. A chain of several thousand
operators takes minutes, or overflows minijinja's stack and ends the process.
"""

import json
import sys
from collections.abc import Iterable


def _is_iterable(value: object) -> bool:
    """Answer the test `is iterable` as jinja2 does. In minijinja, `none` is iterable."""
    return isinstance(value, Iterable)


def _render(source: str, variables: dict[str, str], fuel: int) -> dict[str, str]:
    from minijinja import Environment, TemplateError

    environment = Environment(fuel=fuel, trim_blocks=True, lstrip_blocks=True, debug=False)
    environment.add_test("iterable", _is_iterable)
    try:
        return {"text": environment.render_str(source, **variables)}
    except TemplateError as error:
        if error.kind == "OutOfFuel":
            return {"error": "it ran out of fuel, the limit on time and memory"}
        return {"error": f"line {error.line}: {error.detail or error.kind}"}
    except UnicodeEncodeError:
        return {"error": "it is not valid Unicode"}


if __name__ == "__main__":
    sources, variables, fuel = json.load(sys.stdin)
    json.dump([_render(source, variables, fuel) for source in sources], sys.stdout)
