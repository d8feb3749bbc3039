"""The tools that tables are worth. Agents read every tool's description, so a long list costs each question."""

from collections import defaultdict

from hns.i18n import gettext as _
from hns.manifest.tables import Column
from hns.survey import names
from hns.survey.plan import ColumnPlan, Survey, TablePlan

_FEW_TABLES = 3
_ONE_PAGE = 50  # rows, which one search gives whole
_UNITED = range(13, 51)  # sheets of one form, that are served as one table


def choose_tools(survey: Survey) -> None:
    alike: defaultdict[object, list[TablePlan]] = defaultdict(list)
    for table in survey.included:
        alike[tuple((one.name, one.declared.type, one.declared.unit) for one in table.included)].append(table)
    for tables in alike.values():
        if len(tables) in _UNITED and len({table.sheet for table in tables}) == len(tables):
            _unite(survey, tables)
        elif len(survey.included) > _FEW_TABLES:
            for table in tables:
                _trim(table)


def _trim(table: TablePlan) -> None:
    if table.row_count <= _ONE_PAGE:
        columns = [column.declared for column in table.included]
        has_amounts = any(column.type in ("number", "integer") and column.unit != "%" for column in columns)
        table.declare(tools=["search", "total"] if has_amounts else ["search"])


def _unite(survey: Survey, tables: list[TablePlan]) -> None:
    """Each row says which sheet it is from."""
    column = names.identifier(
        _("sheet"), fallback="sheet", taken=[one.name for table in tables for one in table.columns]
    )
    for table in tables:
        declared = Column(formula='"{}"'.format(table.sheet.replace('"', '""')))
        table.columns.append(ColumnPlan(letter="", header=_("Sheet"), name=column, declared=declared))
        table.declare(tools=[])
        for row in table.first_rows:
            row.cells.append(table.sheet)
    taken = [*(table.name for table in survey.tables), *survey.unions]
    survey.unions[names.identifier(survey.name, fallback="data", taken=taken)] = [table.name for table in tables]
