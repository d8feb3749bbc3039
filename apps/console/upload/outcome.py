"""What the page of one import tells, to its editor or to its writer."""

from typing import Any

from apps.datasets.models import Import, Outcome

PROBLEMS_SHOWN = 50


def outcome_context(run: Import) -> dict[str, Any]:
    number = run.version_number
    is_new_data = number is not None and run.outcome in (Outcome.IMPORTED, Outcome.HELD, Outcome.SCHEDULED)
    mates = list(run.batch_mates().select_related("user").defer("report", "problems", "log"))
    return {
        "title": str(run),
        "run": run,
        "node": run.node,
        "version": None if number is None else run.node.versions.filter(number=number).first(),
        "mates": mates,
        "is_pending": any(not each.has_ended for each in (run, *mates)),
        "is_new_data": is_new_data,
        "problems": run.worded_problems[:PROBLEMS_SHOWN],
        "can_retry": run.outcome in (Outcome.FAILED, Outcome.UNAVAILABLE)
        and run.kind not in (Import.Kind.TRIAL, Import.Kind.REFRESH),
    }
