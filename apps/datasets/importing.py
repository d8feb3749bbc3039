"""An import, as a worker runs it: decide under the lock, build without it, publish under it again."""

from django.utils import translation

from apps.core import leases
from apps.datasets import outcomes, planning
from apps.datasets.building import Build, build
from apps.datasets.models import Import
from apps.datasets.planning import FailedBefore, Plan, Settled
from apps.sandbox.errors import SandboxUnavailable


def perform(claimed: Import) -> None:
    done: tuple[Plan, Build] | None = None
    while True:
        with leases.holding(claimed):
            run = Import.objects.get(pk=claimed.pk)
            match decision := planning.decide(run):
                case Settled():
                    return outcomes.settle(run, decision)
                case FailedBefore():
                    return outcomes.repeat_failure(run, decision.earlier, decision.plan)
                case Plan() if not decision.file or not decision.candidates:
                    return outcomes.update_without_rebuild(run, decision)
                # A revocation or a Make current during the build changes the plan, and the build is redone.
                case Plan() if done and done[0] == decision:
                    return outcomes.publish(run, *done)
        try:
            with translation.override(claimed.language):
                done = decision, build(decision)
        except SandboxUnavailable as error:
            Import.objects.filter(pk=claimed.pk).update(log=str(error))
            raise leases.TryAgain(error) from error
