"""The library's dataclasses as models for the OpenAPI document.

They only describe. A reply is made by `plain`, as the command line's JSON is.
"""

from __future__ import annotations

import dataclasses
import functools
import operator
import typing
from types import UnionType
from typing import Any

from pydantic import Field, create_model

from gitmem.features import conflicts
from gitmem.recall.corpus import Card
from gitmem.recall.telemetry import ContextRun

# Results name these without importing them, so that commands start quickly.
_DEFERRED = {kind.__name__: kind for kind in (Card, ContextRun, conflicts.Conflict)}


def described(kind: Any) -> Any:
    """The same type, with a model in place of each dataclass."""
    if hasattr(kind, "__dataclass_fields__"):
        return _model(kind)
    origin, parts = typing.get_origin(kind), typing.get_args(kind)
    if origin in (UnionType, typing.Union):
        return functools.reduce(operator.or_, map(described, parts))
    return origin[tuple(map(described, parts))] if origin in (list, dict) else kind


@functools.cache
def _model(kind: Any) -> Any:
    hints = typing.get_type_hints(kind, localns=_DEFERRED)
    # Under aliases, as names such as `copy` are taken in a model.
    fields: Any = {
        f"the_{name}": (described(hints[name]), Field(alias=name))
        for name in (field.name for field in dataclasses.fields(kind))
    }
    # A dataclass with no docstring is given its signature for one.
    text = None if kind.__doc__.startswith(kind.__name__ + "(") else kind.__doc__
    return create_model(kind.__name__, __doc__=text, **fields)
