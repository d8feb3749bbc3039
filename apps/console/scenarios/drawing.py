"""Where each part of a scenario's graph goes: one row for each stage, from top to bottom. A template makes it SVG."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from graphlib import CycleError
from itertools import pairwise
from typing import NamedTuple

from django.utils.text import Truncator
from django.utils.translation import gettext as _

from apps.console.boxes import Tone
from apps.console.run_badges import TONES
from apps.scenarios.format.document import Document, Job, Step
from apps.scenarios.models import RunStep

WIDTH, HEADER, LINE, GAP, ROW_GAP, LANE, MARGIN = 290, 34, 44, 24, 44, 8, 4
TITLE_LENGTH, DETAIL_LENGTH = 33, 44


class Line(NamedTuple):
    y: int
    title: str
    detail: str
    in_full: str
    tone: Tone
    is_compensation: bool


class Card(NamedTuple):
    x: int
    y: int
    height: int
    title: str
    lines: list[Line]


@dataclass(frozen=True)
class Drawing:
    width: int
    height: int
    cards: list[Card]
    arrows: list[str]
    card_width: int = WIDTH

    @property
    def is_wide(self) -> bool:
        return self.width > 2 * WIDTH


class Edge(NamedTuple):
    start: str
    end: str


def draw(document: Document, states: Mapping[str, RunStep] | None = None) -> Drawing | None:
    """None for jobs that wait for each other, or share an id: they have no order."""
    jobs = {job.id: job for job in document.jobs}
    try:
        stage_of = {job.id: number for number, stage in enumerate(document.stages) for job in stage}
    except CycleError:
        return None
    if len(jobs) < len(document.jobs):
        return None
    edges = list(_edges(document))
    # An arrow that passes a row has a lane of its own there, so that it never runs behind a card.
    rows: list[list[str | Edge]] = [
        [*(job.id for job in stage), *(edge for edge in edges if stage_of[edge.start] < number < stage_of[edge.end])]
        for number, stage in enumerate(document.stages)
    ]
    width = max(map(_width, rows))
    middles: list[dict[str | Edge, int]] = []
    cards: dict[str, Card] = {}
    spans, y = [], MARGIN
    for row in rows:
        row.sort(key=lambda slot: _pull(slot, edges, middles[-1]) if middles else 0)
        middles.append(dict(_spread(row, MARGIN + (width - _width(row)) // 2)))
        own = {s: _card(jobs[s], middles[-1][s] - WIDTH // 2, y, states) for s in row if isinstance(s, str)}
        cards |= own
        spans.append((y, y + max(card.height for card in own.values())))
        y = spans[-1][1] + ROW_GAP

    def arrow(edge: Edge) -> str:
        first, last, card = stage_of[edge.start], stage_of[edge.end], cards[edge.start]
        xs = [middles[first][edge.start], *(row[edge] for row in middles[first + 1 : last]), middles[last][edge.end]]
        path = f"M{xs[0]} {card.y + card.height}"
        for number, (start, end) in enumerate(pairwise(xs), start=first):
            bottom, top = spans[number][1], spans[number + 1][0] - 8
            path += f" V{bottom} C{start} {top} {end} {bottom} {end} {top}"
        return f"{path} v7"

    return Drawing(width + 2 * MARGIN, y - ROW_GAP + MARGIN, list(cards.values()), [arrow(edge) for edge in edges])


def _edges(document: Document) -> Iterator[Edge]:
    """Without those that other arrows imply."""
    for job in document.jobs:
        needs = [need for need in job.needs if need in document.ancestors]
        implied = {ancestor for need in needs for ancestor in document.ancestors[need]}
        yield from (Edge(need, job.id) for need in needs if need not in implied)


def _size(slot: str | Edge) -> int:
    return WIDTH if isinstance(slot, str) else LANE


def _width(row: list[str | Edge]) -> int:
    return sum(_size(slot) + GAP for slot in row) - GAP


def _spread(row: list[str | Edge], x: int) -> Iterator[tuple[str | Edge, int]]:
    for slot in row:
        yield slot, x + _size(slot) // 2
        x += _size(slot) + GAP


def _pull(slot: str | Edge, edges: list[Edge], above: Mapping[str | Edge, int]) -> float:
    """Under what leads to it, so that few arrows cross."""
    origins = [above[edge] if edge in above else above[edge.start] for edge in edges if slot in (edge, edge.end)]
    return sum(origins) / len(origins) if origins else 0


def _card(job: Job, x: int, y: int, states: Mapping[str, RunStep] | None) -> Card:
    steps = [*job.steps, *job.compensations]
    lines = [
        _line(step, HEADER + index * LINE, (states or {}).get(step.id), is_compensation=index >= len(job.steps))
        for index, step in enumerate(steps)
    ]
    marks = [job.label, f"{job.role_id} v{job.version}" if job.role_id else "", _("if…") if job.when else ""]
    title = " · ".join(filter(None, marks))
    return Card(x, y, HEADER + len(steps) * LINE, Truncator(title).chars(TITLE_LENGTH), lines)


def _line(step: Step, y: int, state: RunStep | None, *, is_compensation: bool) -> Line:
    marks = [
        _("if…") if step.when else "",
        _("approval") if step.manual_review else "",
        _("irreversible") if step.side_effect and not (step.reversible or is_compensation) else "",
        step.tool_name or _("agent"),
    ]
    detail = " · ".join(filter(None, [state.get_status_display(), marks[-1]] if state else marks))
    tone = TONES.get(state.status, "") if state else "warn" if step.manual_review else ""
    title = f"↩ {step.label}" if is_compensation else step.label
    short = Truncator(title).chars(TITLE_LENGTH), Truncator(detail).chars(DETAIL_LENGTH)
    return Line(y, *short, f"{title}: {detail}", tone, is_compensation)
