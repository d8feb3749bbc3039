"""An import, as a worker runs it: decide under the lock, build without it, publish under it again."""

from django.utils import translation

from apps.core import leases
from apps.datasets import outcomes, planning, publishing, schedule
from apps.datasets.building import Build, build
from apps.datasets.models import Import
from apps.datasets.plans import Plan
from apps.sandbox.errors import SandboxUnavailable


def perform(claimed: Import) -> None:
    done: tuple[Plan, Build] | None = None
    while True:
        with leases.holding(claimed):
            schedule.bring_due(node=claimed.node_id)
            run = Import.objects.get(pk=claimed.pk)
            decision = planning.decide(run)
            if not isinstance(decision, Plan):
                return outcomes.settle(run, decision)
            # A revocation or a Make current during the build changes the plan, and the build is redone.
            if done and done[0] == decision:
                return publishing.publish(run, *done)
        try:
            with translation.override(claimed.language):
                done = decision, build(decision)
        except SandboxUnavailable as error:
            Import.objects.filter(pk=claimed.pk).update(log=str(error))
            raise leases.TryAgain(error) from error
