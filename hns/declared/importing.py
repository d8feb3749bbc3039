"""The import of a package's declared tables: before its Python steps, and after them."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext

from hns import report
from hns.calculators import storage
from hns.database import Database
from hns.database.loading import INTERNAL, quote
from hns.declared import words
from hns.declared.finding import Find
from hns.declared.loading import load_table, write_notes
from hns.declared.package import Declared
from hns.declared.tables import Column, Table
from hns.declared.unions import load_union
from hns.errors import Error
from hns.file import File
from hns.i18n import gettext as _


class Import:
    """With only some kinds of file, it reads what those hold: enough to tell whether they are sound."""

    def __init__(self, declared: Declared, db: Database, files: Mapping[str, File]) -> None:
        self.declared, self.db, self.files = declared, db, files
        self.notes: dict[str, list[str]] = {}
        self.calculators: dict[str, storage.Kept] = {}

    def load(self) -> dict[str, int]:
        """The number of rows of each table, but for those that some callers may not count."""
        counts: dict[str, int] = {}
        tables, kind_named = self.declared.tables.values(), self.declared.manifest.kind_named
        for kind in self.files:
            with self.reading(kind) as file:
                own = [table for table in tables if not table.members and kind_named(table.declared.file) == kind]
                for table in own:
                    counts[table.name], self.notes[table.name] = load_table(self.db, table, file)
                if own and not any(counts[table.name] for table in own):
                    raise Error(_("The file has no rows under its headers."))
        for table in tables:
            if table.members and all(member.name in self.notes for member in table.members):
                load_union(self.db, table)
                notes = [note for member in table.members for note in self.notes[member.name]]
                self.notes[table.name] = notes if table.declared.notes else []
        return {name: count for name, count in counts.items() if not self.declared.tables[name].is_restricted}

    def prove_calculators(self, call_seconds: float) -> None:
        for kind in self.files:
            if own := {name: each.declared for name, each in self.declared.calculators.items() if each.file == kind}:
                from hns.calculators.importing import prove_all  # which starts the engine

                with self.reading(kind) as file:
                    self.calculators |= prove_all(own, file, self.declared.manifest.language, call_seconds)

    @contextmanager
    def reading(self, kind: str) -> Iterator[File]:
        """Rows loaded inside come from this file. Where there are several, an error says which is at fault."""
        file = self.files[kind]
        self.db.origins.file = kind
        try:
            with report.of_kind(kind) if kind else nullcontext():
                yield file
        except Error as error:
            if self.declared.manifest.files:
                error.message = _("%(place)s: %(cause)s") % {"place": file.name, "cause": error.message}
            raise

    def finish(self) -> None:
        """What serves calls, beside the tables: notes, row numbers, indexes and workbooks."""
        self.db.origins.write()
        for name, kept in self.calculators.items():
            storage.keep(self.db.connection, name, kept)
        if not self.notes or self.notes.keys() != self.declared.tables.keys():
            return
        write_notes(self.db, self.notes)
        for number, index in enumerate(dict.fromkeys(self._indexes())):
            self.db.connection.execute(f"create index {quote(f'{INTERNAL}index {number}')} on {index}")
        for table in self.declared.tables.values():
            if {"search", "total"} & {*table.declared.tools}:
                words.build_index(self.db, table)

    def _indexes(self) -> Iterator[str]:
        def index(table: Table, columns: tuple[Column, ...]) -> str:
            parts = [f"fold({column.sql})" if column.kind == "text" else column.sql for column in columns]
            return f"{table.sql} ({', '.join(parts)})"

        for table in self.declared.tables.values():
            if "get" in table.declared.tools and any(column.kind == "text" for column in table.key):
                yield index(table, tuple(table.key))
            if table.declared.rows_of:
                yield f"{table.sql} ({table.owner_sql(table)})"
        for tool in self.declared.tools.values():
            finds = [step for step in tool.steps if isinstance(step, Find)]
            yield from (index(step.table, step.indexed) for step in finds if step.indexed)
