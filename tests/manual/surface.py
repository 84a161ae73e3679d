"""All that programs may depend on, one line for each name, so that a break shows in a diff."""

import dataclasses
import importlib
import inspect
import re
import tempfile

import click

import gitmem
from gitmem import Code, KnowledgeBase
from gitmem.cli.root import root
from gitmem.config.catalogue import SPECS
from gitmem.core.session import Feature
from gitmem.integrations.anthropic import MemoryTool
from gitmem.mcp.server import TOOLS
from tests.serving import served


def commands(group=root, path=()):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if not command.hidden:
            yield (*path, name), command
            if isinstance(command, click.Group):
                yield from commands(command, (*path, name))


def named_class(name, module):
    """The class that an annotation in this module means, which it may import only for typing."""
    source = inspect.getsource(importlib.import_module(module))
    imported = re.search(rf"from (gitmem\S*) import (?:\([^)]*?|.*?)\b{re.escape(name)}\b", source)
    home = importlib.import_module(imported[1] if imported else module)
    return getattr(home, name, None)


def members(owner=KnowledgeBase, prefix="kb"):
    """Each public method and property, with those of the groups that properties lead to."""
    for name, member in inspect.getmembers(owner):
        if name.startswith("_"):
            continue
        function = inspect.unwrap(member.fget if isinstance(member, property) else member)
        returned = named_class(function.__annotations__["return"], function.__module__)
        if isinstance(member, property) and returned and issubclass(returned, Feature):
            yield from members(returned, f"{prefix}.{name}")
        else:
            yield f"{prefix}.{name}", member, function


def parameters(function):
    return [
        p for p in inspect.signature(function).parameters.values() if p.name not in ("self", "cls")
    ]


def fields_of(annotation, module, seen=()):
    """The dotted names of a result's fields, which are also its JSON's."""
    for name in re.findall(r"\b[A-Z]\w+", annotation):
        result = named_class(name, module)
        if dataclasses.is_dataclass(result) and result not in seen:
            for field in dataclasses.fields(result):
                yield field.name
                home = next(
                    c for c in result.__mro__ if field.name in vars(c).get("__annotations__", ())
                )
                inner = fields_of(field.type, home.__module__, (*seen, result))
                yield from (f"{field.name}.{each}" for each in inner)


def python_lines():
    yield from (f"python gitmem.{name}" for name in gitmem.__all__)
    made = [(c.__name__, c, c.__init__) for c in (gitmem.NewPage, MemoryTool)]
    for name, _, function in [*members(), *made]:
        yield f"python {name}"
        for at, parameter in enumerate(parameters(function)):
            place = "" if parameter.kind is parameter.KEYWORD_ONLY else f"{at}:"
            optional = "" if parameter.default is parameter.empty else "="
            yield f"python {name}({place}{parameter.name}{optional})"
        returned = function.__annotations__["return"] or ""
        yield from (f"result {name}().{f}" for f in fields_of(returned, function.__module__))


def command_lines():
    for path, command in [((), root), *commands()]:
        name = " ".join(["command gitmem", *path])
        arguments = [p for p in command.params if isinstance(p, click.Argument)]
        options = [p for p in command.params if isinstance(p, click.Option) and not p.hidden]
        yield name
        yield from (f"{name} ARGUMENT-{at}" for at in range(len(arguments)))
        yield from (f"{name} {flag}" for o in options for flag in (*o.opts, *o.secondary_opts))


def route_lines():
    with (
        tempfile.TemporaryDirectory() as folder,
        KnowledgeBase.init(folder) as kb,
        served(kb) as server,
    ):
        document = server.http.get("/openapi.json").json()
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            name = f"route {method.upper()} {path}"
            yield name
            yield from (f"{name} {p['in']}:{p['name']}" for p in operation.get("parameters", ()))
            for model in re.findall(r"schemas/([\w-]+)", str(operation.get("requestBody"))):
                keys = document["components"]["schemas"][model].get("properties", ())
                yield from (f"{name} body:{key}" for key in keys)


def surface():
    tools = [
        f"tool {name} {argument}".strip()
        for name, tool in TOOLS.items()
        for argument in ("", *tool.arguments.model_fields)
    ]
    names = [*(f"error {code.value}" for code in Code), *(f"setting {key}" for key in SPECS)]
    return sorted({*python_lines(), *command_lines(), *route_lines(), *tools, *names})
