"""A declared tool, as one that agents can list and call. It speaks the package's language."""

from typing import Annotated, Any

from pydantic import BaseModel, Field

from hns.calls import Call, Caller, Offer
from hns.i18n import speaking
from hns.worker import arguments, schema, wire
from hns.worker.tools import model_of


class OfferedTool:
    def __init__(self, offer: Offer, language: str) -> None:
        self.offer, self.language = offer, language
        self._models: dict[tuple[frozenset[str], bool], tuple[list[str], type[BaseModel], schema.Schema]] = {}

    def is_for(self, caller: Caller) -> bool:
        return self.offer.is_for(caller)

    def describe(self, caller: Caller) -> dict[str, Any]:
        with speaking(self.language):
            description, input_schema = self.offer.description(caller), schema.portable(self._model(caller)[2])
        return {"name": self.offer.name, "description": description or self.offer.name, "input_schema": input_schema}

    def call(self, call: Call, given: dict[str, Any]) -> Any:
        with speaking(self.language):
            names, model, full_schema = self._model(call.caller)
            validated = arguments.validate(self.offer.name, model, full_schema, given)
            return wire.plain(self.offer.run(call, dict(zip(names, vars(validated).values(), strict=True))), depth=4)

    def _model(self, caller: Caller) -> tuple[list[str], type[BaseModel], schema.Schema]:
        """Made at first use: a package of forty tables starts as quickly as one of one."""
        if (key := (caller.audiences, caller.is_author)) not in self._models:
            parameters = self.offer.parameters(caller)
            self._models[key] = (list(parameters), *model_of([_named(*each) for each in parameters.items()]))
        return self._models[key]


def _named(name: str, field: Any) -> Any:
    annotation, *default = field if isinstance(field, tuple) else (field,)
    named = Annotated[annotation, Field(alias=name)]  # type: ignore[valid-type]
    return (named, *default) if default else named
