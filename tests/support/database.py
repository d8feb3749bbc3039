"""The tests' own database: how it is emptied, and which tests are worth running again on PostgreSQL."""

import re
from functools import cache

from django.apps import apps
from django.db import connection, connections, transaction

from apps.connectors.services.catalogue import install_built_in

# What SQLite and PostgreSQL do differently, as it shows in a test file.
SIGNS = re.compile(
    r"""
    ThreadPoolExecutor | Barrier | \bleases\b | revision\.locked    # races and locks
    | [mM]igration | \.cursor\( | connection\.vendor                # the schema, and SQL written by hand
    | \\x00 | \\0 | \\u0000 | %00                                   # NUL, which PostgreSQL cannot store
    | [?&"](o|q|search|cursor)=                                     # lists that are sorted, searched or paged
    """,
    re.VERBOSE,
)
# Every route, the upkeep of the tables, and the endpoint that reads the revision by itself.
FOLDERS = ("tests/roles/", "tests/operations/", "tests/apps/mcp_server/")


def matters_to(test):
    """A test that starts an installation chooses its database itself, and would only run twice alike."""
    if "upgraded" in test.fixturenames:  # this one follows the suite's choice
        return True
    uses_it = {"db", "transactional_db"} & set(test.fixturenames) or test.get_closest_marker("django_db")
    return bool(uses_it) and (test.nodeid.startswith(FOLDERS) or _shows_a_sign(test.path))


@cache
def _shows_a_sign(path):
    return bool(SIGNS.search(path.read_text("utf-8")))


def reset():
    """Leave what a new installation has. On PostgreSQL, TRUNCATE would make new files for every table and index."""
    tables = {model._meta.db_table for model in apps.get_models(include_auto_created=True)}
    with transaction.atomic(), connection.cursor() as cursor:  # foreign keys are checked only at its end
        for table in sorted(tables):
            cursor.execute(f"DELETE FROM {connection.ops.quote_name(table)}")
        install_built_in(using="default")
    connections.close_all()
