"""What people were told by a phase's check, so that a stay quoted at one price is not booked at another."""

import hashlib
import json
from collections.abc import Sequence
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from apps.jobs.models import Step
from apps.pipelines.sources import CallContext
from apps.scenarios.format.checked import Checked
from apps.scenarios.models import Quote, Scenario

# For callers outside a conversation of ours, which has no end that we could see.
REMEMBERED_FOR = timedelta(days=1)


class Quotes:
    """One caller's. Use it under the lock."""

    def __init__(self, scenario: Scenario, context: CallContext, conversation: UUID | None) -> None:
        self._context, self._conversation = context, conversation
        self._owner: dict[str, Any] = {
            "scenario": scenario,
            "user_id": context.actor.user_id,
            "conversation_id": conversation,
        }

    def tell(self, checks: Sequence[Checked]) -> list[Quote]:
        """Note what the caller is about to be told, and give what the user has yet to accept.

        In a conversation that takes a new message, however many times the model calls meanwhile.
        """
        Quote.objects.filter(conversation=None, told_at__lt=timezone.now() - REMEMBERED_FOR).delete()
        unaccepted, session = [], self._context.session_id
        for checked in checks:
            quote = self._of(checked).first() or self._first(checked)
            if differs := checked.differs_from(quote.result):
                quote.previous, quote.changed_in = quote.result, session
            if quote.arguments_sha256 != (sha256 := self._sha256(checked)):
                quote.previous, quote.arguments_sha256 = None, sha256
            quote.result, quote.is_public = checked.result, checked.is_public
            quote.save()
            if differs or (self._conversation and quote.changed_in == session):
                unaccepted.append(quote)
        return unaccepted

    def settle(self, checks: Sequence[Checked]) -> None:
        """A run has started on them. Outside a conversation, the same values may come again for someone else."""
        for checked in checks:
            if self._conversation:
                self._of(checked).update(previous=None)
            else:
                self._of(checked).delete()

    def _first(self, checked: Checked) -> Quote:
        """The agent may have quoted by calling the check's tool itself, in an earlier message."""
        quote = Quote(**self._owner, phase=checked.phase, result=checked.result)
        if self._conversation is None:
            return quote
        earlier = Step.objects.filter(job__conversation=self._conversation, job__ended_at__isnull=False)
        calls = list(
            earlier.filter(kind=Step.Kind.TOOL, name=checked.tool, outcome=Step.SUCCEEDED).exclude(result=None)
        )
        if same := [call for call in calls if call.arguments == checked.arguments]:
            quote.result, quote.arguments_sha256 = same[-1].result.get("result"), self._sha256(checked)
        elif calls and all(checked.differs_from(call.result.get("result")) for call in calls):
            quote.result = calls[-1].result.get("result")
        return quote

    def _of(self, checked: Checked) -> QuerySet[Quote]:
        quotes = Quote.objects.filter(**self._owner, phase=checked.phase)
        # Without a conversation, only the arguments tell one customer's quote from another's.
        return quotes if self._conversation else quotes.filter(arguments_sha256=self._sha256(checked))

    def _sha256(self, checked: Checked) -> str:
        arguments = [checked.arguments, {**self._context.arguments, **self._context.actor.arguments}]
        return hashlib.sha256(json.dumps(arguments, sort_keys=True).encode()).hexdigest()
