"""What a pipeline's tools come from. Later apps register their kinds of source here, in `ready()`."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from django_stubs_ext import StrOrPromise

from apps.core.actors import Actor
from apps.core.errors import Refused
from apps.core.notes import note
from apps.pipelines.models import Door, Pipeline


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    description: str
    input_schema: Mapping[str, Any]
    read_only: bool = True
    reaches_outside: bool = False


@dataclass(frozen=True, slots=True)
class CallContext:
    """Who calls, through which door, and within what bounds."""

    actor: Actor
    door: Door
    # The keys of the sources that may be used; None for all those that the pipeline offers to its members.
    allowed_sources: frozenset[str] | None = None
    # By source key, what `ToolSource.pin` gave, so that a series of calls sees one version of the data.
    pins: Mapping[str, Any] = field(default_factory=dict)
    # The launch's arguments. Those bound to the actor's key come on top.
    arguments: Mapping[str, Any] = field(default_factory=dict)
    session_id: str = ""
    conversation_id: str = ""
    agent_id: str = ""
    # Set by a caller that may have to send the same side effect again.
    idempotency_key: str = ""
    # The tool that a person has approved this very call to: see `ToolSource.reviewed_tools`.
    approved_tool: str = ""
    # In US dollars, the most that a tool which runs an agent may spend.
    max_cost: Decimal | None = None
    # The pipelines whose answers the caller has had: see `readers`. Sources add to it, and copies share it.
    consulted: set[int] = field(default_factory=set)
    # Given by an editor who asks how an answer came about. A source that can tell adds its steps, even if it fails.
    working: list[Any] | None = None
    # The member as whom an editor tries a tool: it then shows what that member would get.
    seen_as: Actor | None = None

    def show(self, steps: Iterable[Any]) -> None:
        if self.working is not None:
            self.working.extend(steps)

    def allows(self, source: "ToolSource") -> bool:
        if self.allowed_sources is not None:
            return source.key in self.allowed_sources
        return source.is_public


@dataclass(frozen=True, slots=True)
class Result:
    """`value` is the result object that every door returns. The rest is for the call log."""

    value: dict[str, Any]
    data_version: int | None = None
    log: str = ""


class ToolError(Exception):
    """The call failed, and the agent should read why. `log` is for editors only."""

    def __init__(self, message: str, *, log: str = "", data_version: int | None = None) -> None:
        # Both end in logs, and PostgreSQL stores no NUL.
        super().__init__(message.replace("\0", "\ufffd"))
        self.log = log.replace("\0", "\ufffd")
        self.data_version = data_version


class ToolSource(ABC):
    """An immutable view of something that offers tools. All calls share it until its pipeline is loaded again."""

    key: str
    name: str
    # The kind of source, as traces show it: "Package", "API"…
    label: StrOrPromise
    tools: tuple[Tool, ...]
    instructions: str = ""
    # False when only the agents and scenarios that it is attached to may use it.
    is_public: bool = True
    # Other sources' tools that this one puts under review. No door lists them, and only an approved call reaches them.
    reviewed_tools: frozenset[str] = frozenset()

    @property
    def pin(self) -> Any:
        """JSON that stands for the source's data as it is now, if it has any: see `CallContext.pins`."""
        return None

    @property
    def reserved_names(self) -> Iterable[str]:
        """The names that no other source may take, including those of tools withheld for now."""
        return (tool.name for tool in self.tools)

    def as_offered(self, tool: Tool, context: CallContext) -> Tool | None:
        """One of its tools as this caller gets it, or None if to her it does not exist."""
        return tool

    async def prepare(self, context: CallContext) -> bool:
        """Bring the source up to date before a call. Return True if that may have changed the pipeline."""
        return False

    @abstractmethod
    async def call(self, tool: Tool, arguments: dict[str, Any], context: CallContext) -> Result:
        """Validate the arguments and run the tool, or raise ToolError."""

    def status(self, context: CallContext, *, is_editor: bool) -> dict[str, Any] | None:
        """What `data_status` tells this caller about the source's data, if it has any."""
        return None


Loader = Callable[[Pipeline], Iterable[ToolSource]]
NameLister = Callable[[Pipeline], Iterable[str]]

_loaders: list[Loader] = []
_name_listers: list[NameLister] = []


def register(loader: Loader, reserved_names: NameLister | None = None) -> None:
    """Names are checked under the write lock: sources that are slow to load can list theirs without loading."""

    def names_once_loaded(pipeline: Pipeline) -> Iterable[str]:
        return (name for source in loader(pipeline) for name in source.reserved_names)

    _loaders.append(loader)
    _name_listers.append(reserved_names or names_once_loaded)


def load_sources(pipeline: Pipeline) -> tuple[ToolSource, ...]:
    return tuple(source for loader in _loaders for source in loader(pipeline))


STATUS_TOOL = Tool(
    "data_status",
    "Call this first. Gives the instructions for using the other tools, which data they answer from (version, file, "
    "date), anything to know about that data, and where to upload a newer file if the user has the right to.",
    {"type": "object", "properties": {}},
)

MAX_NAME_LENGTH = 48


def require_distinct_names(pipeline: Pipeline) -> None:
    """Call this after a change and inside its transaction, which the refusal rolls back."""
    names = Counter([STATUS_TOOL.name, *(name for lister in _name_listers for name in lister(pipeline))])
    if doubled := sorted(name for name, count in names.items() if count > 1):
        raise Refused(
            note(
                "The pipeline would have two tools named %(names)s. Give a node a prefix, or hide one of the tools.",
                names=", ".join(doubled),
            )
        )
    if too_long := sorted(name for name in names if len(name) > MAX_NAME_LENGTH):
        raise Refused(
            note(
                "The tool name %(name)s would be longer than %(limit)s characters. Choose a shorter prefix.",
                name=too_long[0],
                limit=MAX_NAME_LENGTH,
            )
        )


def reviewed_tool_of(pipeline: Pipeline, source_key: str) -> str | None:
    """One of this source's tools that is under review, if any is."""
    sources = load_sources(pipeline)
    own = {name for source in sources if source.key == source_key for name in source.reserved_names}
    return min((name for source in sources for name in source.reviewed_tools & own), default=None)


def require_renamable(pipeline: Pipeline, source_key: str, *, field: str) -> None:
    """A review goes by the tool's name: under another, anyone could call it."""
    if name := reviewed_tool_of(pipeline, source_key):
        raise Refused(note("A scenario puts %(tool)s under review, so its name cannot change.", tool=name), field=field)
