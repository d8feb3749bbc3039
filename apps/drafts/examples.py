"""A draft's examples: answers that were seen to be right on its samples, and that each later version must give again.

With next month's file they rightly change. So an example that fails is run again on the files of the version that the
draft edits: if it holds there, the tools are as they were, and the new answer can safely take its place.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import date
from enum import StrEnum
from typing import Any

from apps.core import files, revision
from apps.core.actors import Actor
from apps.drafts.models import Draft
from apps.drafts.services import change_draft
from apps.drafts.trials import sandbox, trying
from apps.drafts.zips import zip_of
from apps.sandbox.caller import Caller
from apps.sandbox.errors import ScriptFailed
from apps.sandbox.examples import judge
from apps.sandbox.operations import Source, run_import
from apps.sandbox.replies import Reply
from hns.manifest import Example


class Verdict(StrEnum):
    HOLDS = "holds"
    NEW_FILE = "new_file"  # it fails, but holds on the earlier files
    FAILS = "fails"


@dataclass(frozen=True)
class Proof:
    example: Example
    reply: Reply
    verdict: Verdict

    @property
    def holds(self) -> bool:
        return self.verdict == Verdict.HOLDS

    @property
    def expected(self) -> Reply:
        return Reply(self.example.result, self.example.error)

    @property
    def renewed(self) -> Example:
        return example_of(self.example.tool, self.example.arguments, self.reply, self.example.today)


def example_of(tool: str, arguments: dict[str, Any], reply: Reply, today: date | None) -> Example:
    result = _without_blanks(reply.result)
    return Example(tool=tool, arguments=_without_blanks(arguments), result=result, error=reply.error, today=today)


def prove(caller: Caller, example: Example) -> Proof:
    try:
        reply = Reply(caller.call(example.tool, example.arguments, today=example.today).result)
    except ScriptFailed as failure:
        reply = Reply(error=failure.message)
    return Proof(example, reply, Verdict.FAILS if judge(example, reply) else Verdict.HOLDS)


def prove_examples(*, actor: Actor, draft: Draft) -> list[Proof]:
    """Raises as `trying` does."""
    with trying(actor=actor, draft=draft) as caller:
        proofs = [prove(caller, example) for example in draft.manifest.examples]
    if any(proof.verdict == Verdict.FAILS for proof in proofs) and (earlier := _earlier_files(draft)):
        # If the draft can no longer read them, nothing shows that the file alone is the cause.
        with suppress(ScriptFailed), _trying_on(draft, earlier) as caller:
            return [_explained(proof, caller) for proof in proofs]
    return proofs


def keep_examples(*, actor: Actor, draft: Draft, examples: Iterable[Example]) -> None:
    """Each takes the place of the example of the same call, if there is one."""
    with revision.locked():
        draft.refresh_from_db()
        kept = draft.manifest.examples
        for example in examples:
            same = (position for position, each in enumerate(kept) if _is_same_call(each, example))
            position = next(same, len(kept))
            kept[position : position + 1] = [example]
        change_draft(actor=actor, draft=draft, examples=[example.declared() for example in kept])


def remove_example(*, actor: Actor, draft: Draft, example: Example) -> None:
    with revision.locked():
        draft.refresh_from_db()
        kept = [each.declared() for each in draft.manifest.examples if each != example]
        change_draft(actor=actor, draft=draft, examples=kept)


def _is_same_call(kept: Example, new: Example) -> bool:
    """On another day, it is another call only if the day makes a difference."""
    is_same_answer = (kept.result, kept.error) == (new.result, new.error)
    return (kept.tool, kept.arguments) == (new.tool, new.arguments) and (kept.today == new.today or is_same_answer)


def _explained(proof: Proof, on_earlier_files: Caller) -> Proof:
    if proof.verdict == Verdict.FAILS and prove(on_earlier_files, proof.example).verdict == Verdict.HOLDS:
        return replace(proof, verdict=Verdict.NEW_FILE)
    return proof


def _earlier_files(draft: Draft) -> dict[str, Source]:
    """Those that the examples were kept on, or none if the draft still has them all."""
    now = {sample.kind: (sample.file_id, sample.name) for sample in draft.files.all()}
    then = {each.kind: (each.file_id, each.name) for each in draft.base.files.all()} if draft.base else {}
    earlier = {kind: then.get(kind, file) for kind, file in now.items()}
    return (
        {} if earlier == now else {kind: Source(files.local_path(id_), name) for kind, (id_, name) in earlier.items()}
    )


@contextmanager
def _trying_on(draft: Draft, sources: dict[str, Source]) -> Iterator[Caller]:
    with files.scratch() as scratch:
        package, data = scratch / "package.zip", scratch / "data"
        package.write_bytes(zip_of(draft, draft.manifest))
        run_import(sandbox(), package, sources=sources, data=data)
        with Caller(sandbox(), package, data) as caller:
            yield caller


def _without_blanks(value: Any) -> Any:
    """TOML cannot write one. An example leaves free the keys that it does not name, so these are left out."""
    if isinstance(value, dict):
        kept = {name: each for name, each in value.items() if None not in (each if isinstance(each, list) else [each])}
        return {name: _without_blanks(each) for name, each in kept.items()}
    return [_without_blanks(each) for each in value] if isinstance(value, list) else value
