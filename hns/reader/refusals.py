"""Saying what a file is when it cannot be read."""

import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from hns.errors import Error
from hns.i18n import gettext as _


def locked() -> Error:
    return Error(_("The file is protected by a password. Save a copy without one."))


def not_a_workbook() -> Error:
    return Error(_("The file is an archive or a document of another kind, not a workbook. Save it as xlsx or CSV."))


@contextmanager
def damage_explained() -> Iterator[None]:
    """Turns the many ways in which parsers fail on a damaged file into one message."""
    from xml.parsers.expat import ExpatError
    from zipfile import BadZipFile

    from python_calamine import CalamineError

    broken = (BadZipFile, zlib.error, EOFError, ExpatError, SyntaxError, CalamineError, struct.error)
    nonsense = (ValueError, LookupError, OverflowError, NotImplementedError, OSError)
    try:
        yield
    except BaseException as error:
        # A panic in calamine is a BaseException of a class that cannot be imported.
        if not isinstance(error, broken + nonsense) and type(error).__name__ != "PanicException":
            raise
        raise Error(_("The file is damaged or was cut off. Save it again, or download it again.")) from error
