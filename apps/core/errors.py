"""What a service raises when it declines. Each door presents these in its own way."""

from django.core.exceptions import PermissionDenied

from apps.core.notes import Note


class Refused(Exception):
    """The request is at fault, and nothing was changed. `field` names the input to mend, when there is one."""

    def __init__(self, reason: Note, *, field: str | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.field = field


class TooMany(Refused):
    """The actor has too much work waiting. The same request will pass later."""


class Forbidden(PermissionDenied):
    """The actor lacks the right."""

    def __init__(self, reason: Note) -> None:
        super().__init__(reason)
