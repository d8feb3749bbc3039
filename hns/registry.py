"""The two decorators by which a package declares its work. A worker loads one package, so one registry is enough."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, overload

Function = TypeVar("Function", bound=Callable[..., Any])

steps: list[tuple[Callable[..., Any], str | None]] = []  # each with the kind of its file
tools: list[Callable[..., Any]] = []


@overload
def step(function: Function, /) -> Function: ...
@overload
def step(*, file: str) -> Callable[[Function], Function]: ...
def step(function: Any = None, /, *, file: str | None = None) -> Any:
    """Declare an import step, `(file: hns.File, db: hns.Database) -> dict | None`.

    Steps run in the order of their declaration, and the dicts that they return merge into the version's info.
    In a package of several files, `@hns.step(file="remises")` says which one the step gets.
    """
    if function is None and file is None:
        raise TypeError("step() needs a function, or the kind of a file.")
    if function is None:
        return partial(step, file=file)
    steps.append((function, file))
    return function


def tool(function: Function, /) -> Function:
    """Declare a tool, `(db: hns.Database, ...)`. Agents see its name, its docstring and its typed parameters."""
    tools.append(function)
    return function
