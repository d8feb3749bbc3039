from apps.datasets.models.audiences import Alias, Audience
from apps.datasets.models.checks import Check
from apps.datasets.models.choices import Outcome, Review, State
from apps.datasets.models.feeds import Feed
from apps.datasets.models.imports import Import
from apps.datasets.models.nodes import Node
from apps.datasets.models.periods import Period, Rebuild
from apps.datasets.models.versions import DataVersion, Findings, PrunedFile, SourceFile
from apps.datasets.models.watches import Watch

__all__ = [
    "Alias", "Audience", "Check", "DataVersion", "Feed", "Findings", "Import", "Node", "Outcome", "Period",
    "PrunedFile", "Rebuild", "Review", "SourceFile", "State", "Watch",
]  # fmt: skip
