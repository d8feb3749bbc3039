"""Recognising a file by its content."""

from pathlib import Path
from typing import TYPE_CHECKING

from hns.errors import Error
from hns.i18n import gettext as _
from hns.reader.books import Book
from hns.reader.refusals import damage_explained, locked, not_a_workbook

if TYPE_CHECKING:
    from zipfile import ZipFile

_MEGABYTE = 1024 * 1024


def open_book(path: Path, language: str, max_cells: int, max_unzipped_bytes: int) -> Book:
    # Each format's libraries load only for a file of that format.
    with path.open("rb") as file:
        start = file.read(8)
    if not start:
        raise Error(_("The file is empty. Check that it is the right file, and that it was saved."))
    if start.startswith(b"%PDF-"):
        raise Error(_("The file is a PDF document, not a workbook. Hand in the spreadsheet that it was made from."))
    if start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        with damage_explained():
            return _open_zipped(path, max_cells, max_unzipped_bytes)
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        from hns.reader.xls import XlsBook

        with damage_explained():
            return XlsBook(path, max_cells)
    from hns.reader.delimited import TextBook

    return TextBook(path, language, max_cells)


def _open_zipped(path: Path, max_cells: int, max_unzipped_bytes: int) -> Book:
    from io import BytesIO
    from zipfile import ZipFile

    data = path.read_bytes()
    archive = ZipFile(BytesIO(data))
    if sum(entry.file_size for entry in archive.infolist()) > max_unzipped_bytes:
        cause = _("Once unzipped, the file is larger than %(limit)g MB (HNS_MAX_UNZIPPED_MB). Split it.")
        raise Error(cause % {"limit": max_unzipped_bytes / _MEGABYTE})
    if _is_locked(archive):
        raise locked()
    names = {name.lower().replace("\\", "/") for name in archive.namelist()}
    if "content.xml" in names:
        from hns.reader.ods import OdsBook

        return OdsBook(archive, max_cells)
    if "xl/workbook.bin" in names:
        raise Error(_("The file is a binary workbook (xlsb), which is not read. Save it as xlsx."))
    if any(name.endswith(".xml") and "workbook" in name for name in names):
        from hns.reader.xlsx import XlsxBook

        return XlsxBook(archive, data, max_cells)
    raise not_a_workbook()


def _is_locked(archive: "ZipFile") -> bool:
    manifest = "META-INF/manifest.xml"
    if any(entry.flag_bits & 1 for entry in archive.infolist()):
        return True
    return manifest in archive.namelist() and b"encryption-data" in archive.read(manifest)
