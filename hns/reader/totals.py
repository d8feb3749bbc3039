"""Telling totals and other footers from data, among the rows that hold several values or a number."""

from collections.abc import Callable
from typing import NamedTuple

from hns.reader.clues import LOOK_AHEAD, Clues, Outcome
from hns.reader.labels import Label, names_a_statistic, says_grand_total
from hns.reader.sums import Match

_FOOTER_ROWS = 5


class Verdict(NamedTuple):
    outcome: Outcome
    is_sure: bool = True


DATA, TOTAL = Verdict(Outcome.DATA), Verdict(Outcome.TOTAL)
LIKELY_DATA, LIKELY_TOTAL = Verdict(Outcome.DATA, is_sure=False), Verdict(Outcome.TOTAL, is_sure=False)

IsLast = Callable[[Clues], bool]  # whether no data follows the row


def judge(row: Clues, is_last: IsLast) -> Verdict:
    if row.has_formula:  # on a full row, it may price a bundle
        return LIKELY_DATA if (row.is_full or row.is_named) and not (row.label or row.repeats_above) else TOTAL
    if row.label:
        return _labelled(row, is_last)
    if row.is_named:
        return DATA
    if row.context.is_closed and row.amounts:  # a tax, a balance, or a row that was added too low
        return LIKELY_DATA if row.is_full else Verdict(Outcome.TOTAL, is_sure=row.is_foreign or _is_statistic(row))
    if not row.shape.count and not row.is_full and row.group[0].match is Match.STRIKING:  # the total, on top
        return Verdict(Outcome.TOTAL, is_sure=not row.words) if row.lacks or row.group[0].rows > 2 else LIKELY_DATA
    return _short(row, is_last) if row.lacks or row.is_foreign else _like_data(row, is_last)


def heads_group(row: Clues) -> bool:
    """Whether it names the rows under it and adds them up. By chance, one price is often that of the next two."""
    context = row.context
    if row.is_full or row.is_named or row.label or not row.words or row.line.number <= context.group_end:
        return False
    fit, end = row.group
    if not fit.match:
        return False
    if context.group_end and not context.window.has_lines(context.group_end + 1, row.line.number):
        return True
    is_bold = row.is_bold and not next(row.below(1)).is_bold
    if fit.rows > 1 and (is_bold or row.has_formula):
        return True
    following = next((Clues(context, line) for line in context.window.below(end)), None)
    is_confirmed = following is not None and following.lacks == row.lacks and following.group[0].rows > 1
    return is_confirmed and (is_bold or (fit.match is Match.STRIKING and (not row.shape.count or bool(row.lacks))))


def closes_table(total: Clues) -> bool:
    """Whether it is the grand total, with no more than a footer under it."""
    is_only_total = not total.context.total_count or total.follows is Outcome.TOTAL
    if not (is_only_total and total.shape.count > 1 and says_grand_total(total.name)):
        return False
    rest = list(total.below(LOOK_AHEAD))
    figures = [other.name for other in rest if other.amounts]
    return len(rest) < LOOK_AHEAD and len(figures) <= _FOOTER_ROWS and total.name not in figures


def _is_statistic(row: Clues) -> bool:
    return row.fit.match is Match.STATISTIC and row.fit.is_whole and names_a_statistic(row.name)


def _labelled(row: Clues, is_last: IsLast) -> Verdict:
    """Total is also a company, and the Somme a river."""
    if row.label is Label.CERTAIN:
        if not (row.is_full or row.is_named) or row.fit.match >= Match.PLAIN:
            return TOTAL
        return LIKELY_DATA if row.is_named else LIKELY_TOTAL
    if row.is_named and (row.is_full or row.fit.match < Match.PLAIN or row.fit.rows < 2):
        return DATA
    if row.is_full and not row.repeats_above:
        return _full_and_labelled(row)
    fit = row.fit
    if fit.match >= Match.PLAIN and (fit.is_whole or fit.rows > 1):
        if fit.rows == 1 and not (row.lacks or row.context.total_count):  # two suppliers may have one price
            return LIKELY_TOTAL if row.label is Label.MAYBE or row.ends_block else LIKELY_DATA
        is_chance = fit.match is Match.PLAIN and not (fit.is_whole or row.lacks)
        return Verdict(Outcome.TOTAL, is_sure=not (is_chance or row.is_named))
    if (below := row.group[0]).rows > 1:
        return Verdict(Outcome.TOTAL, is_sure=below.match is Match.STRIKING or bool(row.lacks))
    if fit.match is Match.ROUGH:
        return LIKELY_TOTAL
    if row.is_full or (row.label is Label.MAYBE and not row.amounts and not row.is_foreign):
        return DATA
    is_aside = row.label is Label.TOTAL and len(row.words) == 1 and row.shape.naming not in row.words
    if row.is_foreign or (row.lacks_needed and row.amounts) or len(row.lacks) > 1 or not row.amounts:
        return Verdict(Outcome.TOTAL, is_sure=row.is_foreign and (row.follows is Outcome.TOTAL or is_aside))
    if row.label is Label.TOTAL and is_last(row):
        return Verdict(Outcome.UNDECIDED, is_sure=False)
    return LIKELY_DATA


def _full_and_labelled(row: Clues) -> Verdict:
    if any(row.repeats(other.line) for other in row.below(1)) and row.group[0].rows > 1:
        return TOTAL
    if not row.ends_block or row.fit.match < Match.PLAIN or row.fit.rows < 2 or not row.fit.is_whole:
        return DATA
    return LIKELY_TOTAL if row.fit.match is Match.STRIKING else LIKELY_DATA


def _short(row: Clues, is_last: IsLast) -> Verdict:
    """A row with no label, that leaves empty what data fills."""
    fit = row.fit
    is_set_apart = row.is_after_gap or row.follows in (Outcome.TOTAL, Outcome.NOTE)
    if fit.match is Match.STRIKING and (fit.is_whole or row.is_foreign or row.repeats_above):
        return Verdict(Outcome.TOTAL, is_sure=row.is_foreign or is_set_apart or row.repeats_above or row.is_bold)
    if fit.match >= Match.ROUGH and fit.rows > 1 and (fit.is_whole or row.repeats_above):
        if row.is_foreign or is_set_apart or row.repeats_above or row.is_bold or (fit.rows > 2 and row.ends_block):
            is_plain = row.is_foreign and fit.match is Match.PLAIN and (fit.rows > 2 or not row.words)
            return Verdict(Outcome.TOTAL, is_sure=is_plain)
        return LIKELY_DATA
    if _is_statistic(row):
        return TOTAL
    if not (is_set_apart or row.is_foreign) or not is_last(row):
        return DATA
    if row.follows is Outcome.TOTAL and row.amounts:  # a tax, a discount, the amount due
        return Verdict(Outcome.TOTAL, is_sure=row.is_foreign)
    if not row.is_foreign:
        return LIKELY_DATA
    if fit.match is Match.STATISTIC and fit.is_whole:
        return Verdict(Outcome.TOTAL, is_sure=is_set_apart)
    if not is_set_apart:
        return Verdict(Outcome.NOTE) if row.remarks and not row.amounts else Verdict(Outcome.DATA, not row.amounts)
    return Verdict(Outcome.NOTE, is_sure=not row.amounts) if row.words else LIKELY_TOTAL


def _like_data(row: Clues, is_last: IsLast) -> Verdict:
    """A row with no label and the shape of data, as every row has in a table of names and amounts."""
    if row.is_full:
        is_odd = (row.is_after_gap or row.ends_block or row.may_be_sum) and row.fit.match is Match.STRIKING
        return LIKELY_DATA if is_odd and row.fit.is_whole and row.fit.rows > 2 else DATA
    if row.misfits and not row.amounts and row.is_after_gap and is_last(row):
        return Verdict(Outcome.NOTE, is_sure=bool(row.remarks) or row.name.endswith(":"))
    fit = row.fit
    if fit.is_whole and fit.match >= Match.PLAIN and fit.rows > 1:
        is_marked = row.is_after_gap or row.follows is Outcome.TOTAL or row.is_bold
        if fit.match is Match.STRIKING and len({*filter(None, row.amounts.values())}) > 1 and fit.rows > 2:
            return TOTAL
        if fit.match is Match.STRIKING:
            return Verdict(Outcome.TOTAL if is_marked or row.ends_block or fit.rows > 2 else Outcome.DATA, False)
        if is_marked or (row.ends_block and fit.rows > 2):
            return LIKELY_TOTAL if is_marked and fit.rows > 2 else LIKELY_DATA
    if _is_statistic(row):
        is_in_footer = len(list(row.below(_FOOTER_ROWS))) < _FOOTER_ROWS
        if row.follows is Outcome.TOTAL or row.is_after_gap or is_in_footer:
            return Verdict(Outcome.TOTAL, is_sure=row.follows is Outcome.TOTAL or row.is_after_gap)
    is_lone_result = row.follows is Outcome.TOTAL and row.is_after_gap and bool(row.amounts) and is_last(row)
    return LIKELY_DATA if is_lone_result else DATA
