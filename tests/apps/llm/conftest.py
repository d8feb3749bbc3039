from tests.support.models import llm  # noqa: F401
from tests.support.openrouter import clock, exported, openrouter  # noqa: F401
