"""Drafts, made without their forms."""

import io

from apps.core import files
from apps.core.actors import Actor
from apps.drafts.models import DraftFile
from apps.drafts.services import create_draft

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
