"""What a decision rests on. If a colleague changes that, the button of a page opened earlier does nothing."""

from apps.console.forms.stamps import seal
from apps.datasets.models import Node
from apps.packages.models import PackageVersion


def node_seal(node: Node) -> str:
    """The version in force, and those that wait. It is read once for a page, which has a button for each version."""
    if "seal" not in vars(node):
        vars(node)["seal"] = seal(
            node.current_id, list(node.versions.undecided().values_list("pk", "review", "effective_at"))
        )
    return str(vars(node)["seal"])


def version_seal(version: PackageVersion) -> str:
    return seal(version.status)
