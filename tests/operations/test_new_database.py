"""A new database gets its tables at once. They must be those of an installation that went through every migration."""

import json
from pathlib import Path
from tempfile import mkdtemp

import pytest

from tests.support.installation import Installation

pytestmark = pytest.mark.recovery

# Names are left out: an index keeps the one that it had before its column was renamed.
DESCRIBE = """
import json
from django.core.management import call_command
from django.db import connection
from apps.operations import database

{}
tables = dict()
with connection.cursor() as cursor:
    for table in connection.introspection.table_names():
        columns = connection.introspection.get_table_description(cursor, table)
        constraints = connection.introspection.get_constraints(cursor, table).values()
        cursor.execute("select count(*) from " + table)
        tables[table] = dict(rows=cursor.fetchone()[0], columns=sorted(map(str, columns)))
        tables[table]["constraints"] = sorted(map(str, constraints))
print(json.dumps(tables))
"""


def test_it_has_the_tables_and_rows_that_replaying_every_migration_gives(tmp_path):
    def tables_after(step):
        installation = Installation(Path(mkdtemp(dir=tmp_path)))
        return json.loads(installation.run("manage", "shell", "-v0", "-c", DESCRIBE.format(step)))

    created = tables_after("database.migrate()")

    assert created == tables_after("call_command('migrate', verbosity=0)")
    assert created["django_migrations"]["rows"] > 50
