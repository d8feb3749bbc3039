from tests.support.models import llm  # noqa: F401
