"""Drafts, made with their forms or without."""

import io

from django.core.files.uploadedfile import SimpleUploadedFile
from openpyxl import Workbook

from apps.core import files
from apps.core.actors import Actor
from apps.drafts.models import DraftFile
from apps.drafts.services import create_draft
from tests.support.pages import form_of, forms_of

PLANTS = "Code;Price\nA1;10.5\nB2;4\nC3;7\n"
COLUMNS = {"code": {"header": "Code", "key": True}, "price": {"header": "Price", "type": "number"}}
DECLARATION = {"name": "plants", "version": "1.0.0", "accepts": ["*.csv"], "tables": {"plants": {"columns": COLUMNS}}}


def draft_of(person, samples=None, **keys):
    """`samples` gives each kind its file's name and content. `keys` replace those of DECLARATION."""
    stored = [
        DraftFile(kind=kind, name=name, file=files.store(io.BytesIO(content)))
        for kind, (name, content) in (samples or {"": ("plants.csv", PLANTS.encode())}).items()
    ]
    return create_draft(actor=Actor.of(person.user), declaration=DECLARATION | keys, samples=stored)


def workbook(hidden="", hidden_rows=(), **sheets):
    """`hidden` has the letters of the first sheet's hidden columns."""
    book = Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    for letter in hidden:
        book.worksheets[0].column_dimensions[letter].hidden = True
    for number in hidden_rows:
        book.worksheets[0].row_dimensions[number].hidden = True
    book.save(content := io.BytesIO())
    return content.getvalue()


def uploads(named):
    return [SimpleUploadedFile(name, content) for name, content in named.items()]


def start(person, named):
    """The draft's page, from files by name."""
    return person.pages.post("/admin/packages/package/spreadsheet/", {"file": uploads(named)}, follow=True)


def adjust(page, table, **typed):
    """Save a table's form, from the draft's page. price__unit="€" types in a column's field."""
    form = form_of(page.client.get(f"{page.request['PATH_INFO']}tables/{table}/"), "stamp")
    named = {f"column-{key.replace('__', '-')}" if "__" in key else key: value for key, value in typed.items()}
    assert named.keys() <= form.values.keys()
    return form.send(follow=True, **named)


def save_version(page, **typed):
    return form_of(page, "next").send(follow=True, version="", **typed)


def press(page, route, **typed):
    """Send the page's form whose address ends so."""
    form = next(form for form in forms_of(page) if form.element.get("action", "").endswith(f"/{route}/"))
    return form.send(follow=True, **typed)
