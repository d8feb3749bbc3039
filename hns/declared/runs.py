"""One run of a computed tool: the values of its steps, and what its caller may learn of them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from hns.calls import Call
from hns.errors import Error
from hns.formulas.compiling import WORD, presented
from hns.formulas.terms import Audiences, Type
from hns.i18n import gettext as _

MAX_STEPS = 20_000


class Deferred(dict[str, Any]):
    """Values of which some are computed only if asked for.

    So a fault in a result that the caller does not get, or in a cost that she may not see, cannot reach her.
    """

    def __init__(self, *known: dict[str, Any]) -> None:
        super().__init__(*known)
        self.later: dict[str, Callable[[], Any]] = {}

    def __missing__(self, name: str) -> Any:
        self[name] = value = self.later[name]()
        return value


@dataclass
class Run:
    call: Call
    values: Deferred
    veil: Audiences = frozenset()  # the restrictions of the step that called this tool
    keeps_notes: bool = True
    depth: int = 0
    steps: Iterator[int] = field(default_factory=count)  # shared with the tools that it calls

    def may_see(self, needs: Audiences) -> bool:
        return self.call.caller.is_in(needs | self.veil)

    def count_step(self) -> None:
        if next(self.steps) > MAX_STEPS:
            raise Error(_("This call takes more than %(limit)d steps. Ask for less at once.") % {"limit": MAX_STEPS})

    def attempt(self, name: str, needs: Audiences, compute: Callable[[Deferred], Any]) -> Any:
        """An error names the values that caused it, unless those are kept from the caller."""
        try:
            return compute(self.values)
        except Stopped:
            raise
        except Error as error:
            if not self.may_see(needs):  # nor the step's name, which is often the column's
                raise Stopped(_("It cannot be worked out for these arguments.")) from None
            raise Stopped.at(name, error) from None

    def show(self, name: str, type_: Type, value: Any, **details: Any) -> None:
        if self.call.trail.working is not None and self.may_see(type_.needs):
            self.call.trail.show(name, self.present(type_, value), depth=self.depth, **details)

    def present(self, type_: Type, value: Any) -> Any:
        """As agents get it: without the fields that the caller may not see."""
        if type_.item:
            return [self.present(type_.item, item) for item in value]
        if type_.kind != "row":
            return presented(value, type_.kind)
        fields = {name: each for name, each in type_.fields.items() if self.may_see(each.needs)}
        return {
            name: self.present(each, value[name])
            for name, each in fields.items()
            if not (name.endswith(WORD) and name.removesuffix(WORD) in fields and value[name] is None)
        }


class Stopped(Error):
    """An error that is fit for the caller as it stands."""

    @classmethod
    def at(cls, place: str, error: Error) -> "Stopped":
        return cls(_("%(place)s: %(cause)s") % {"place": place, "cause": error.message})
