from collections.abc import Collection
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Checked:
    """A phase's check, as it was made. A run keeps those that it was started on."""

    phase: str
    label: str
    tool: str
    arguments: dict[str, Any]
    result: Any
    ignores: list[str]
    is_public: bool

    def differs_from(self, other: Any) -> bool:
        return bool(_without(self.ignores, self.result) != _without(self.ignores, other))


def _without(names: Collection[str], value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _without(names, inner) for name, inner in value.items() if name not in names}
    return [_without(names, inner) for inner in value] if isinstance(value, list) else value
