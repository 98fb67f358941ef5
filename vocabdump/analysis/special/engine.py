"""A script that renders templates with minijinja: JSON in, JSON out.

It runs as a process of its own, since fuel does not limit compiling. A chain of some thousand operators overflows
minijinja's stack, which ends the process, or takes minutes.
"""

import json
import sys


def _render(source: str, variables: dict[str, str], fuel: int) -> dict[str, str]:
    from minijinja import Environment, TemplateError

    environment = Environment(fuel=fuel, trim_blocks=True, lstrip_blocks=True, debug=False)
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
