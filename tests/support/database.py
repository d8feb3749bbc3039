"""The tests' own database: how it is emptied, and which tests are worth running again on PostgreSQL."""

import ast
import re
from functools import cache

from django.apps import apps
from django.db import connection, connections, transaction

from apps.connectors.services.catalogue import install_built_in

# What SQLite and PostgreSQL do differently, as it shows in a test's source.
SIGNS = re.compile(
    r"""
    ThreadPoolExecutor | Barrier | \bleases\b | revision\.locked    # races and locks
    | [mM]igration | \.cursor\( | connection\.vendor                # the schema, and SQL written by hand
    | \\x00 | \\0 | \\u0000 | %00                                   # NUL, which PostgreSQL cannot store
    | [?&"](o|q|search|cursor)=                                     # lists that are sorted, searched or paged
    """,
    re.VERBOSE,
)
WHOLE = (
    "tests/operations/",  # the upkeep of the tables
    "tests/apps/mcp_server/",  # it reads the revision by itself
    *("tests/apps/jobs/test_taking_turns.py", "tests/apps/scenarios/test_running.py"),  # workers race there
)


def matters_to(test):
    """A test that starts an installation chooses its database itself, and would only run twice alike."""
    if "upgraded" in test.fixturenames:  # this one follows the suite's choice
        return True
    uses_it = {"db", "transactional_db"} & set(test.fixturenames) or test.get_closest_marker("django_db")
    return bool(uses_it) and (test.nodeid.startswith(WHOLE) or test.originalname in _showing_a_sign(test.path))


@cache
def _showing_a_sign(path):
    """The names that a file defines with a sign, or with another such name: its tests, fixtures and helpers."""
    source = path.read_text("utf-8")
    if not SIGNS.search(source):
        return []
    lines, texts = source.split("\n"), {}
    for node in ast.parse(source).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Assign):
            name = ast.unparse(node.targets[0]) if isinstance(node, ast.Assign) else node.name
            first = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
            texts[name] = "\n".join(lines[first - 1 : node.end_lineno])
    found = [name for name, text in texts.items() if SIGNS.search(text)]
    for name in found:
        found += [other for other, text in texts.items() if other not in found and name in text]
    return found


def reset():
    """Leave what a new installation has. On PostgreSQL, TRUNCATE would make new files for every table and index."""
    tables = {model._meta.db_table for model in apps.get_models(include_auto_created=True)}
    with transaction.atomic(), connection.cursor() as cursor:  # foreign keys are checked only at its end
        for table in sorted(tables):
            cursor.execute(f"DELETE FROM {connection.ops.quote_name(table)}")
        install_built_in(using="default")
    connections.close_all()
