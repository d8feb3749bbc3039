from tests.support.models import llm  # noqa: F401
from tests.support.scenarios import hotel  # noqa: F401
