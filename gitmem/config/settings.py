"""Resolving settings: the environment, then this machine's, then `gitmem.yaml`, then defaults."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Mapping
from typing import Any, TypeVar, cast

from gitmem.config.schema import Section, Spec
from gitmem.errors import Code, GitmemError
from gitmem.model.text import decode
from gitmem.model.yaml_read import YamlError, load_mapping

FORMAT = 1
S = TypeVar("S", bound=Section)
_BOOLEANS = dict.fromkeys(("true", "yes", "on", "1"), True)
_BOOLEANS |= dict.fromkeys(("false", "no", "off", "0"), False)


class Settings:
    """A fixed view of all settings. `settings.of(SyncSettings).interval` reads one."""

    def __init__(
        self,
        shared: Mapping[str, Any] | None = None,
        machine: Mapping[str, Any] | None = None,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        self.shared = shared or {}
        self.machine = machine or {}
        self._environment = environment or {}
        self._sections: dict[type[Section], Section] = {}

    def of(self, section: type[S]) -> S:
        if section not in self._sections:
            specs = specs_of(section).items()
            values = {key.rpartition(".")[2]: self.lookup(key, spec)[0] for key, spec in specs}
            self._sections[section] = section(**values)
        return cast(S, self._sections[section])

    def lookup(self, key: str, spec: Spec) -> tuple[Any, str]:
        """A setting's value, and where it came from."""
        variable = variable_name(key)
        if variable in self._environment:
            return convert_found(variable, spec, self._environment[variable]), "environment"
        layers = [("machine", self.machine)]
        if not spec.machine:
            layers.append(("shared", self.shared))
        for origin, layer in layers:
            if (written := written_value(layer, key)) is not None:
                try:
                    return convert_found(key, spec, written), origin
                except GitmemError:
                    # One bad value, perhaps synced from elsewhere, must not close the base.
                    # `status` and `check` report it.
                    continue
        return spec.default, "default"


def parse_settings(data: bytes | None) -> dict[str, Any]:
    """The content of a settings file. Raises `YamlError`."""
    return load_mapping(decode(data).content) if data else {}


def is_usable(data: bytes) -> bool:
    """Whether a `gitmem.yaml` parses and says anything. An empty one is taken for an accident."""
    try:
        return bool(parse_settings(data))
    except YamlError:
        return False


def require_known_format(shared: Mapping[str, Any], where: str = "this base") -> None:
    written = str(shared.get("format") or FORMAT)
    if written != str(FORMAT):
        raise GitmemError(
            Code.UNSUPPORTED_FORMAT,
            f"{where} has format {written[:20]}, and this gitmem knows only format {FORMAT}; "
            "nothing was changed",
            "upgrade gitmem",
        )


def specs_of(section: type[Section]) -> dict[str, Spec]:
    """A section's settings by their full keys."""
    prefix = f"{section.section}." if section.section else ""
    return {prefix + field.name: field.metadata["spec"] for field in dataclasses.fields(section)}


def variable_name(key: str) -> str:
    return "GITMEM_" + key.upper().replace(".", "_")


def written_value(layer: Mapping[str, Any], key: str) -> Any:
    """What a settings file holds for `section.name`, nested or written with the dot."""
    section, _, name = key.partition(".")
    inner = layer.get(section)
    if name and isinstance(inner, Mapping) and name in inner:
        return inner[name]
    return layer.get(key)


def convert(key: str, spec: Spec, written: Any) -> Any:
    """A value typed as its setting is, or an `invalid_setting` error."""
    try:
        value = _typed(spec.default, written)
        if spec.choices and value not in spec.choices:
            raise ValueError(value)
        if (spec.low is not None and value < spec.low) or (
            spec.high is not None and value > spec.high
        ):
            raise ValueError(value)
    except (KeyError, ValueError, TypeError, YamlError):
        shown = "that value" if spec.secret else repr(written)[:80]
        raise GitmemError(
            Code.INVALID_SETTING, f"{key} cannot be {shown}", f"give {describe(spec)}"
        ) from None
    return value


def convert_found(key: str, spec: Spec, written: Any) -> Any:
    """As `convert`, for a value that is already set: one above its ceiling counts as that."""
    if not spec.is_ceiling or spec.high is None:
        return convert(key, spec, written)
    try:
        value = convert(key, dataclasses.replace(spec, high=None), written)
    except GitmemError as error:
        error.hint = f"give {describe(spec)}"
        raise
    return min(value, type(value)(spec.high))


def describe(spec: Spec) -> str:
    """The values that a setting takes, in words."""
    if spec.choices:
        return "one of " + ", ".join(spec.choices)
    kinds = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}
    kinds |= {tuple: "a list", dict: "a mapping"}
    low = "" if spec.low is None else f" from {spec.low:.12g}"
    high = "" if spec.high is None else f" to {spec.high:.12g}"
    return kinds[type(spec.default)] + low + high


def _typed(default: Any, written: Any) -> Any:
    if isinstance(default, tuple | dict):
        if isinstance(written, str) and written.lstrip().startswith(("[", "{")):
            written = load_mapping(f"value: {written}")["value"]
        if isinstance(default, dict):
            return {**written}
        items = written.split(",") if isinstance(written, str) else [*written]
        return tuple(filter(None, (_typed("", item).strip() for item in items)))
    if not isinstance(written, str | int | float):
        raise TypeError(written)
    if isinstance(default, bool):
        return _BOOLEANS[str(written).strip().lower()]
    value = type(default)(str(written))
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError(value)
    return value
