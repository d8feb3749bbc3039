"""What a run of an agent is given, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, Literal, NamedTuple

from apps.core.notes import Note

# Markdown, or an object that fits the task's schema.
Answer = str | dict[str, Any]


class Document(NamedTuple):
    name: str
    text: str


class Exchange(NamedTuple):
    """An earlier message and its answer. The tools' results are not kept: the data may have changed since."""

    prompt: str
    documents: Sequence[Document]
    answer: str


@dataclass(frozen=True)
class LocalTool:
    """A tool that exists for one run. `function` may block, checks its own arguments, and raises ToolError."""

    name: str
    description: str
    input_schema: Mapping[str, Any]
    function: Callable[[dict[str, Any]], Any]


@dataclass(frozen=True)
class Task:
    prompt: str
    documents: Sequence[Document] = ()
    history: Sequence[Exchange] = ()
    notices: Sequence[Note] = ()
    # With a schema, the answer is an object that fits it.
    output_schema: Mapping[str, Any] | None = None
    # These three can only tighten the agent's and the installation's limits.
    max_tokens: int | None = None
    max_cost: Decimal | None = None
    seconds: float | None = None
    # For a test: the agents have the roles and the tools of their drafts, and sub-agents their drafts' versions.
    with_drafts: bool = False
    # On top of the agent's own.
    instructions: str = ""
    tools: Sequence[LocalTool] = ()
    # Gives the figures of an answer that nothing vouches for, and may block. The model gets one chance to mend them.
    find_unverified: Callable[[Answer], list[str]] | None = None


@dataclass(frozen=True)
class Event:
    """A call to a model or to a tool. `name` is the model's or the tool's; `source`, its provider or tool source."""

    kind: Literal["model", "tool"]
    agent: str
    agent_version: int
    name: str
    source: str
    milliseconds: int
    error: Note | None = None
    # For editors only.
    log: str = ""

    label: Note | None = None
    arguments: dict[str, Any] | None = None
    result: dict[str, Any] | None = None
    data_version: int | None = None
    # False when members cannot call the tool themselves, and so may not read its arguments and result either.
    is_public: bool = True

    input_tokens: int = 0
    output_tokens: int = 0
    cost: Decimal | None = None

    @property
    def is_unpriced(self) -> bool:
        return self.kind == "model" and self.cost is None


@dataclass
class Run:
    """Either `answer` or `failure`. What a failed run spent is counted too."""

    answer: Answer | None = None
    unverified: list[str] = field(default_factory=list)
    failure: Note | None = None
    events: list[Event] = field(default_factory=list)

    @property
    def input_tokens(self) -> int:
        return sum(event.input_tokens for event in self.events)

    @property
    def output_tokens(self) -> int:
        return sum(event.output_tokens for event in self.events)

    @property
    def cost(self) -> Decimal | None:
        """In US dollars. None when the price of any call is unknown."""
        return None if any(event.is_unpriced for event in self.events) else self.known_cost

    @property
    def known_cost(self) -> Decimal:
        return sum((event.cost for event in self.events if event.cost), Decimal(0))
