"""What may vouch for a job's answer. Nothing that a model wrote does: no argument, and no earlier answer."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from django.db.models import Q
from django.utils import timezone

from apps.agents.tool_source import SubAgentSource
from apps.jobs.figures.evidence import Evidence, unverified
from apps.jobs.figures.reading import in_digits
from apps.jobs.models import Job, Step, SubPipeline
from apps.pipelines.sources import STATUS_TOOL


def find_unverified(answer: Any, *, job: Job, instructions: list[str], nodes: Sequence[dict[str, Any]]) -> list[str]:
    """`instructions` and `nodes` are what the model was told by the editors, and of the state of the data."""
    return unverified(answer, _sources(job, instructions, nodes))


def _sources(job: Job, instructions: list[str], nodes: Sequence[dict[str, Any]]) -> Iterator[Evidence]:
    told = Evidence().add(instructions).add_background([timezone.localdate().isoformat(), job.schema])
    yield _with_status(told, nodes)
    conversation = Q(conversation=job.conversation_id) if job.conversation_id else Q(pk=job.pk)
    for each in Job.objects.filter(conversation).order_by("-pk").iterator(chunk_size=20):
        yield from map(from_step, each.steps.exclude(kind=Step.Kind.MODEL).order_by("-pk").iterator(chunk_size=20))
        yield from_message(each.prompt)
        yield from (from_document(document.name, document.text) for document in each.documents)


def from_step(step: Step) -> Evidence:
    evidence = Evidence().add_places(step.version_number)
    if step.kind != Step.Kind.TOOL:
        return evidence.add_background([str(step.message or ""), step.file_name])
    if str(step.label) == str(SubAgentSource.label):
        return evidence  # its own calls are steps of the same job
    if step.result is None:  # an error may quote the arguments
        return evidence.add(str(step.message or ""), without=step.arguments)
    result = step.result["result"]
    if step.name == STATUS_TOOL.name:
        return _with_status(evidence, result["nodes"])
    if str(step.label) == str(SubPipeline.LABEL):
        return _with_sub_job(evidence, result, step.arguments)
    return _with_receipt(evidence.add(result), step.result.get("data", {}))


def _with_sub_job(evidence: Evidence, result: dict[str, Any], arguments: Any) -> Evidence:
    """Its answer was checked, but against a message that a model wrote."""
    if isinstance(result["answer"], str):
        evidence.add(result["answer"], without=[arguments, result.get("unverified")])
    return evidence.add_background(result["notices"])


def _with_status(evidence: Evidence, nodes: Sequence[dict[str, Any]]) -> Evidence:
    for node in nodes:
        _with_receipt(evidence, node.get("data") or {})
        evidence.add_background([node.get(name) for name in ("last_change", "notice", "problem")])
    return evidence


def _with_receipt(evidence: Evidence, receipt: dict[str, Any]) -> Evidence:
    places = [receipt.get("version"), receipt.get("sources")]
    sheets = [source.get("sheet") for source in receipt.get("sources", ())]
    others = {name: value for name, value in receipt.items() if name not in ("version", "sources", "notes")}
    return evidence.add(receipt.get("notes", [])).add_places(places).add_background([others, sheets])


def from_message(text: str) -> Evidence:
    return Evidence().add(text).add(in_digits(text))


def from_document(name: str, text: str) -> Evidence:
    """In a table's text, "2 159,00" and "2,159.00" may each be one cell or two."""
    cells = [re.sub(r"(?<=\d) (?=\d)", ";", text), re.sub(r",(?=\d+\.\d|\d+,)", ";", text)]
    lines = [re.sub(r"(?<![\d.,])(\d+) (?=\d{1,3} \d{3})", r"\1;", text)]
    return Evidence().add([*dict.fromkeys([text, *cells, *lines, in_digits(text)])]).add_background(name)
