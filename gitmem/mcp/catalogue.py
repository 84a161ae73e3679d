"""Turning functions into tools: a short definition, checked arguments and a readable failure."""

from __future__ import annotations

import inspect
import logging
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, get_type_hints

from mcp import types
from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from gitmem.errors import Code, GitmemError, os_errors
from gitmem.knowledge_base import KnowledgeBase
from gitmem.mcp.hints import for_tools
from gitmem.model.fence import defuse
from gitmem.model.text import one_line

log = logging.getLogger("gitmem")

Effect = Literal["reads", "adds", "changes"]


class Scoped(NamedTuple):
    """A reply that names its scope, if the server works in a project."""

    text: str
    project: str | None
    """`None` or empty for everywhere."""


Function = Callable[..., str | Scoped]

STRICT_NAMES = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
"""A misspelt `target` must not send a page to the default place."""
_MUST_REPORT = " If it fails, tell the user."
_MOST_FAULTS_NAMED = 5
_FOR_THE_CLIENT = ("wait_for_previous",)
"""Gemini CLI adds this argument to every tool, for its own scheduler, and passes it on."""
_EVERYWHERE = "everywhere"
_EVERYWHERE_SCHEMA = {"type": "boolean", "description": "Not just this project."}


@dataclass(frozen=True)
class Tool:
    """`function` takes the caller's base, then the tool's arguments. Its docstring describes it."""

    function: Function
    effect: Effect
    arguments: type[BaseModel]
    definition: types.Tool

    def definition_for(self, kb: KnowledgeBase) -> types.Tool:
        """In a project, every tool also takes `everywhere`."""
        if not kb.project:
            return self.definition
        schema = self.definition.input_schema
        properties = dict(schema.get("properties", {}))
        properties.setdefault(_EVERYWHERE, _EVERYWHERE_SCHEMA)
        wider = schema | {"properties": properties}
        return self.definition.model_copy(update={"input_schema": wider})

    def call(
        self, kb: KnowledgeBase, given: Mapping[str, Any], offered: Collection[str]
    ) -> types.CallToolResult:
        """`offered` names the tools that an error may advise."""
        try:
            with os_errors():
                return _result(self._reply(kb, self._checked(given)))
        except GitmemError as error:
            error = GitmemError(
                error.code, error.message, for_tools(error.hint, offered), retryable=error.retryable
            )
            return failure(error, is_write=self.effect != "reads")
        except Exception as error:
            log.exception("%s: a fault in gitmem", self.definition.name)
            message = f"gitmem met a fault of its own ({type(error).__name__})"
            return failure(GitmemError(Code.INTERNAL, message, "tell the user; its log has more"))

    @cached_property
    def _accepted(self) -> type[BaseModel]:
        """Outside a project, `everywhere` is not offered, but is true anyway and so no mistake."""
        name = self.definition.name
        return create_model(name, __base__=self.arguments, everywhere=(bool, False))

    def _reply(self, kb: KnowledgeBase, arguments: dict[str, Any]) -> str:
        caller = kb
        # A tool that declares the argument is told, and stays in its project.
        if _EVERYWHERE not in self.arguments.model_fields and arguments.pop(_EVERYWHERE):
            caller = kb.in_project(None)
        reply = self.function(caller, **arguments)
        if isinstance(reply, str):
            return reply
        if not kb.project:
            return reply.text
        scope = f"project {one_line(reply.project)}" if reply.project else "everywhere"
        return f"{reply.text}\n{defuse(f'Scope: {scope}.')}"

    def _checked(self, given: Mapping[str, Any]) -> dict[str, Any]:
        own = {name: value for name, value in given.items() if name not in _FOR_THE_CLIENT}
        try:
            return dict(self._accepted.model_validate(without_nulls(own)))
        except ValidationError as error:
            faults = (
                f"{'.'.join(map(str, fault['loc']))[:80]}: {fault['msg']}"
                for fault in error.errors()[:_MOST_FAULTS_NAMED]
            )
            hint = f"{self.definition.name} takes {', '.join(self.arguments.model_fields)}"
            raise GitmemError(Code.INVALID_ARGUMENT, "; ".join(faults), hint) from None


def tool(effect: Effect) -> Callable[[Function], Tool]:
    def make(function: Function) -> Tool:
        arguments = _model_of(function)
        schema = arguments.model_json_schema()
        description = " ".join((function.__doc__ or "").split())
        hints = types.ToolAnnotations(read_only_hint=effect == "reads", open_world_hint=False)
        if effect != "reads":
            description += _MUST_REPORT
            hints.destructive_hint = effect == "changes"
        definition = types.Tool(
            name=function.__name__,
            description=description,
            input_schema=_slim(schema, schema.get("$defs", {})),
            annotations=hints,
        )
        return Tool(function, effect, arguments, definition)

    return make


def failure(error: GitmemError, *, is_write: bool = False) -> types.CallToolResult:
    lines = [f"Error ({error.code}): {error.message}"]
    lines += [f"Hint: {error.hint}"] * bool(error.hint)
    lines += ["Trying again may work."] * error.retryable
    lines += ["This was NOT stored. Mend the call, or tell the user."] * is_write
    return _result(defuse("\n".join(lines)), is_error=True)


def without_nulls(given: Mapping[str, Any]) -> dict[str, Any]:
    """Some clients send `null` for each argument that the model left out."""
    return {name: value for name, value in given.items() if value is not None}


def _result(text: str, *, is_error: bool = False) -> types.CallToolResult:
    # Text alone: given structured content too, some clients show the model that, with no fences.
    sendable = text.encode(errors="replace").decode()
    return types.CallToolResult(content=[types.TextContent(text=sendable)], is_error=is_error)


def _model_of(function: Function) -> type[BaseModel]:
    hints = get_type_hints(function, include_extras=True)
    fields: dict[str, Any] = {
        each.name: (hints[each.name], ... if each.default is each.empty else each.default)
        for each in list(inspect.signature(function).parameters.values())[1:]
    }
    return create_model(function.__name__, __config__=STRICT_NAMES, **fields)


def _slim(schema: dict[str, Any], named: dict[str, Any]) -> dict[str, Any]:
    """With no titles, references or unions: they cost tokens, and some models reject them."""
    if "$ref" in schema:
        schema = named[schema["$ref"].rpartition("/")[2]]
    schema = {**schema.get("anyOf", [{}])[0], **schema}
    dropped = ("title", "$defs", "anyOf", "additionalProperties")
    kept = {k: v for k, v in schema.items() if k not in dropped and v not in (None, "")}
    if "properties" in kept:
        kept["properties"] = {name: _slim(one, named) for name, one in kept["properties"].items()}
    if "items" in kept:
        kept["items"] = _slim(kept["items"], named)
    return kept
