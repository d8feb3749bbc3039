"""Django's SQLite backend, except that writers queue.

SQLite keeps no queue: a writer that finds it locked sleeps, ever longer, and tries again. Under a flood, those who have
waited longest are the least likely to get in, and end with "database is locked". So each first waits for a lock on the
database's folder, which the kernel hands on in order, and releases if its holder dies. SQLite's own lock still decides.
"""

import fcntl
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.db.backends.sqlite3 import base


class DatabaseWrapper(base.DatabaseWrapper):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._turn: int | None = None
        self.execute_wrappers.append(self._execute_in_turn)

    def _execute_in_turn(self, execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        if self._turn is not None or not sql.startswith(("BEGIN", "INSERT", "UPDATE", "DELETE")):
            return execute(sql, *rest)
        self._turn = os.open(Path(self.settings_dict["NAME"]).parent, os.O_RDONLY)
        try:
            fcntl.flock(self._turn, fcntl.LOCK_EX)
            return execute(sql, *rest)
        finally:
            if not (sql.startswith("BEGIN") and self.connection.in_transaction):
                self._end_turn()

    def commit(self) -> None:
        super().commit()  # a rollback follows if this fails
        self._end_turn()

    def rollback(self) -> None:
        super().rollback()  # and a close if this does
        self._end_turn()

    def close(self) -> None:
        try:
            super().close()
        finally:
            self._end_turn()

    def _end_turn(self) -> None:
        if self._turn is not None:
            os.close(self._turn)
            self._turn = None
