"""A failed call to a model, in words that quote no key."""

from pydantic_ai import exceptions

from apps.core.notes import Note, note
from apps.llm.resolution import Resolved

MAX_LOG_LENGTH = 2000


def may_be_charged(error: Exception) -> bool:
    """A call that was refused or never left is free. One whose reply was lost or unusable may not be."""
    if isinstance(error, exceptions.ModelConnectionError):
        return error.phase == "read"
    return isinstance(error, exceptions.UnexpectedModelBehavior)


def explain(error: Exception, resolved: Resolved) -> Note | None:
    """None for an error of no known kind."""
    names = {"provider": resolved.provider.name, "model": resolved.model}
    match error:
        case exceptions.ModelAuthenticationError():
            return note("The provider %(provider)s refused its key. An administrator can replace it.", **names)
        case exceptions.ModelNotFoundError():
            return note(
                "The provider %(provider)s has no model named %(model)s. An editor can choose another.", **names
            )
        case exceptions.ModelQuotaExceededError():
            return note("The account at the provider %(provider)s has run out of credit.", **names)
        case exceptions.ModelRateLimitError():
            return note("The provider %(provider)s is getting too many requests. Try again in a moment.", **names)
        case exceptions.ModelContextWindowExceededError():
            return note("This is too long for %(model)s. Start a new conversation, or attach less.", **names)
        case exceptions.ModelConnectionError():
            return note("The provider %(provider)s could not be reached. Try again in a moment.", **names)
    return None


def details(error: Exception, resolved: Resolved) -> str:
    if isinstance(error, exceptions.ModelAuthenticationError):
        return ""  # providers quote the key that they refuse, in part if not whole
    text, key = f"{type(error).__name__}: {error}", resolved.provider.api_key
    # Escaped, because a NUL in a provider's reply could not be stored.
    return (text.replace(key, "•••") if key else text).replace("\0", r"\0")[:MAX_LOG_LENGTH]
