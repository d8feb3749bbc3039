"""What a model is told about a run. These words are for the model, and so are not translated."""

from typing import Any

from apps.pipelines.readers import Reader
from apps.pipelines.sources import CallContext
from apps.scenarios.models import Run

ADVICE = {
    Run.Status.SUCCEEDED: "It has succeeded, and cannot be changed: other values would start a second run.",
    Run.Status.WAITING: "It is waiting for a person. Say so, and do not say that it is done.",
    **dict.fromkeys([Run.Status.QUEUED, Run.Status.RUNNING], "It is under way. Do not say that it is done."),
}


def report(run: Run, context: CallContext) -> dict[str, Any]:
    """This reads the database. Whoever is told the run's values has consulted what the run did."""
    run = run.seen_by(Reader(context.actor))
    if not run.withheld:
        context.consulted.update(run.consulted)
    advice = ADVICE.get(Run.Status(run.status), "It did not succeed. Say why, and start it again only if asked to.")
    if run.needs_repair:
        advice += " Something that it did could not be undone, and the editors have been told."
    if run.withheld:
        advice += " Its output draws on a pipeline that the user does not edit, and is withheld."
    optional = {"state": run.state, "message": run.message and str(run.message), "output": run.output}
    return {"run_id": run.pk, "status": run.status, **{k: v for k, v in optional.items() if v}, "advice": advice}
