"""All that programs may depend on, as lines that stay true when more is added.

`released.txt` holds the lines of every release. To add a release's, run this file with the Python
that has that release installed: `python -P tests/manual/surface.py`. So it imports nothing from
the tests, and nothing from gitmem that a release lacks.
"""

import dataclasses
import importlib
import inspect
import json
import re
import tempfile
import urllib.request
from pathlib import Path

import click

import gitmem
from gitmem import Code, GitmemError, KnowledgeBase
from gitmem.cli.root import root
from gitmem.config.catalogue import SPECS
from gitmem.integrations.anthropic import MemoryTool
from gitmem.mcp.server import TOOLS
from gitmem.server.running import serving

RELEASED = Path(__file__).with_name("released.txt")
REQUIRES = " requires "
"""Marks the one kind of line that may go, and that a released subject may not gain."""


def commands(group=root, path=(), *, with_hidden=False):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if with_hidden or not command.hidden:
            yield (*path, name), command
            if isinstance(command, click.Group):
                yield from commands(command, (*path, name), with_hidden=with_hidden)


def named_class(name, module):
    """The class that an annotation in this module means, which it may import only for typing."""
    home = importlib.import_module(module)
    if hasattr(home, name):
        return getattr(home, name)
    pattern = rf"from (gitmem\S*) import (?:\([^)]*?|.*?)\b{re.escape(name)}\b"
    imported = re.search(pattern, inspect.getsource(home))
    return imported and getattr(importlib.import_module(imported[1]), name, None)


def is_group(kind):
    """Whether this is a class of public methods, such as that of `kb.fact`."""
    return inspect.isclass(kind) and "session" in inspect.signature(kind.__init__).parameters


def members(owner=KnowledgeBase, prefix="kb"):
    """Each public method and property, with those of the groups that properties lead to."""
    for name, member in inspect.getmembers(owner):
        if name.startswith("_"):
            continue
        function = inspect.unwrap(member.fget if isinstance(member, property) else member)
        returned = named_class(function.__annotations__["return"], function.__module__)
        if isinstance(member, property) and is_group(returned):
            yield from members(returned, f"{prefix}.{name}")
        else:
            yield f"{prefix}.{name}", member, function


def parameters(function):
    return [
        p for p in inspect.signature(function).parameters.values() if p.name not in ("self", "cls")
    ]


def results_in(annotation, module, prefix="", seen=()):
    """Each dataclass that an annotation leads to, with the dotted fields that lead to it."""
    for name in re.findall(r"\b[A-Z]\w+", annotation):
        result = named_class(name, module)
        if dataclasses.is_dataclass(result) and result not in seen:
            yield prefix, result
            for field in dataclasses.fields(result):
                home = next(c for c in result.__mro__ if field.name in inspect.get_annotations(c))
                inner = f"{prefix}{field.name}."
                yield from results_in(field.type, home.__module__, inner, (*seen, result))


def fields_of(annotation, module):
    """The dotted names of a result's fields, which are also its JSON's."""
    for prefix, result in results_in(annotation, module):
        yield from (prefix + field.name for field in dataclasses.fields(result))


def python_lines():
    yield from (f"python gitmem.{name}" for name in gitmem.__all__)
    yield from (f"python Code.{code.name}" for code in Code)
    error = GitmemError(Code.INTERNAL, "")
    yield from (f"python GitmemError.{name}" for name in vars(error) if name[0] != "_")
    yield from (f"error field {key}" for key in error.to_dict())
    made = [(c.__name__, c, c.__init__) for c in (gitmem.NewPage, GitmemError, MemoryTool)]
    for name, member, function in [*members(), *made]:
        yield f"python {name}"
        yield f"python {name} is a {'property' if isinstance(member, property) else 'callable'}"
        yield from parameter_lines(f"python {name}", function)
        returned = function.__annotations__["return"] or ""
        for prefix, result in results_in(returned, function.__module__):
            fields = [field.name for field in dataclasses.fields(result)]
            properties = inspect.getmembers(result, lambda each: isinstance(each, property))
            fields += [key for key, _ in properties if key[0] != "_"]
            yield from (f"result {name}().{prefix}{field}" for field in fields)


def parameter_lines(subject, function):
    for at, parameter in enumerate(parameters(function)):
        yield f"{subject}({parameter.name})"
        if parameter.kind is not parameter.KEYWORD_ONLY:
            yield f"{subject}({at}:{parameter.name})"
        if parameter.default is not parameter.empty:
            default = getattr(parameter.default, "__name__", repr(parameter.default))
            yield f"{subject}({parameter.name}) default {default}"
        elif parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            yield f"{subject}{REQUIRES}{parameter.name}"


def command_lines():
    """Hidden commands and options too: installed hooks and clients' settings use them."""
    for path, command in [((), root), *commands(with_hidden=True)]:
        subject = " ".join(["command gitmem", *path])
        yield subject
        arguments = [p for p in command.params if isinstance(p, click.Argument)]
        for at, argument in enumerate(arguments):
            yield from option_lines(subject, f"ARGUMENT-{at}", argument)
        for option in command.params:
            if isinstance(option, click.Option):
                for flag in (*option.opts, *option.secondary_opts):
                    yield from option_lines(subject, flag, option)


def option_lines(subject, name, option):
    line = f"{subject} {name}"
    yield line
    if option.required:
        yield f"{subject}{REQUIRES}{name}"
    if getattr(option, "is_flag", False):
        yield f"{line} takes no value"
    if option.multiple or option.nargs == -1:
        yield f"{line} repeats"
    if option.default and isinstance(option.default, str | int | float):
        yield f"{line} default {json.dumps(option.default)}"
    yield from (f"{line} choice {choice}" for choice in getattr(option.type, "choices", ()))


def schema_lines(subject, schema, named, *, is_input, seen=()):
    """The fields of a JSON schema at every depth; of an input, its defaults and choices too."""
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        if name in seen:
            return
        seen = (*seen, name)
        schema = named[name] | schema
    if is_input:
        yield from (f"{subject}{REQUIRES}{key}" for key in schema.get("required", ()))
        yield from (f"{subject} choice {choice}" for choice in schema.get("enum", ()))
        if schema.get("default") is not None:
            yield f"{subject} default {json.dumps(schema['default'])}"
    for key, inner in schema.get("properties", {}).items():
        yield f"{subject}.{key}"
        yield from schema_lines(f"{subject}.{key}", inner, named, is_input=is_input, seen=seen)
    for inner in [
        *schema.get("anyOf", ()),
        schema.get("items"),
        schema.get("additionalProperties"),
    ]:
        if isinstance(inner, dict):
            yield from schema_lines(subject, inner, named, is_input=is_input, seen=seen)


def openapi():
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with (
        tempfile.TemporaryDirectory() as folder,
        KnowledgeBase.init(folder) as kb,
        serving(kb, "127.0.0.1", 0) as server,
    ):
        headers = {"Authorization": f"Bearer {server.token}"}
        request = urllib.request.Request(f"{server.url}/openapi.json", headers=headers)
        with direct.open(request) as reply:
            return json.load(reply)


def route_lines():
    document = openapi()
    named = document["components"]["schemas"]
    yield from schema_lines("http error", named["Error"], named, is_input=False)
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            subject = f"route {method.upper()} {path}"
            yield subject
            yield from request_lines(subject, operation, named)
            yield from reply_lines(subject, operation, named)


def request_lines(subject, operation, named):
    yield from (f"{subject} role {role}" for role in operation.get("x-roles", ()))
    for parameter in operation.get("parameters", ()):
        name = f"{parameter['in']}:{parameter['name']}"
        yield f"{subject} {name}"
        if parameter.get("required"):
            yield f"{subject}{REQUIRES}{name}"
        yield from schema_lines(f"{subject} {name}", parameter["schema"], named, is_input=True)
    body = operation.get("requestBody", {})
    if body.get("required"):
        yield f"{subject}{REQUIRES}body"
    for content in body.get("content", {}).values():
        yield f"{subject} body"
        yield from schema_lines(f"{subject} body", content["schema"], named, is_input=True)


def reply_lines(subject, operation, named):
    """Errors have one shape, and a status for each code, which are recorded once."""
    for status, reply in operation["responses"].items():
        if not status.startswith("2"):
            continue
        for media, content in reply.get("content", {}).items():
            yield f"{subject} {status} {media}"
            schema = content["schema"]
            yield from schema_lines(f"{subject} {status} reply", schema, named, is_input=False)


def tool_lines():
    for name, tool in TOOLS.items():
        schema = tool.arguments.model_json_schema()
        yield f"tool {name}"
        yield from schema_lines(f"tool {name}", schema, schema.get("$defs", {}), is_input=True)


def error_and_setting_lines():
    for code in Code:
        yield f"error {code.value}"
        yield f"error {code.value} status {code.status}"
    for key, spec in SPECS.items():
        yield f"setting {key}"
        yield f"setting {key} default {json.dumps(spec.default)}"


def surface():
    kinds = (python_lines, command_lines, route_lines, tool_lines, error_and_setting_lines)
    return {line for kind in kinds for line in kind()}


def breaks(released, present):
    """The released lines that are gone, and what released subjects newly require."""
    gone = [f"gone: {line}" for line in released - present if REQUIRES not in line]
    demands = [line for line in present - released if REQUIRES in line]
    new = [f"new: {line}" for line in demands if line.partition(REQUIRES)[0] in released]
    return sorted(gone + new)


if __name__ == "__main__":
    added = sorted(surface() - set(RELEASED.read_text().splitlines()))
    with RELEASED.open("a") as record:
        record.writelines(line + "\n" for line in added)
    print(f"Added {len(added)} lines from {Path(gitmem.__file__).parent}")
