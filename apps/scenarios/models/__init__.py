from apps.scenarios.models.quotes import Quote
from apps.scenarios.models.restores import Restore
from apps.scenarios.models.runs import Attempt, Intake, Review, Run, RunStep
from apps.scenarios.models.scenarios import Draft, Release, Role, Scenario

__all__ = ["Attempt", "Draft", "Intake", "Quote", "Release", "Restore", "Review", "Role", "Run", "RunStep", "Scenario"]
