"""The manual of the version that is installed."""

import re
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.safestring import SafeString
from django.utils.text import slugify
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

if TYPE_CHECKING:
    from markdown_it.token import Token

# A page's address is its file's name, so that the links between pages hold.
PAGE = r"(?:[a-z-]+/)?[a-z0-9-]+\.md"
IMAGE = r"images/[a-z-]+\.png"
FIRST_PAGES = ("tutorial.md", "from-a-spreadsheet.md", "calculators.md", "clients.md", "glossary.md")


@login_required
@require_safe
def contents(request: HttpRequest) -> HttpResponse:
    root = settings.MANUAL_ROOT
    titles = {str(file.relative_to(root)): _title(file.read_text("utf-8")) for file in root.rglob("*.md")}
    parts = {_("Start here"): FIRST_PAGES, _("All pages"): sorted(titles, key=lambda page: titles[page].casefold())}
    lines = [f"# {_('Manual (in English)')}"]
    for heading, pages in parts.items():
        lines += [f"## {heading}", *(f"- [{titles[page]}]({page})" for page in pages)]
    return _render(request, "\n".join(lines))


@login_required
@require_safe
def show(request: HttpRequest, page: str) -> HttpResponse:
    return _render(request, _file(page).read_text("utf-8"))


@login_required
@require_safe
def image(request: HttpRequest, name: str) -> FileResponse:
    return FileResponse(_file(name).open("rb"))


def _file(name: str) -> Path:
    if not (file := settings.MANUAL_ROOT / name).is_file():
        raise Http404
    return file


def _title(text: str) -> str:
    return text.partition("\n")[0].lstrip("# ")


def _render(request: HttpRequest, text: str) -> HttpResponse:
    from markdown_it import MarkdownIt

    parser = MarkdownIt("js-default")
    tokens = parser.parse(text)
    for token, following in pairwise(tokens):
        token.attrs.pop("style", None)  # the pages' policy forbids inline styles
        if token.type == "heading_open":
            token.attrs["id"] = slugify(following.content, allow_unicode=True)
        _unlink_other_files(following)
    content = SafeString(parser.renderer.render(tokens[3:], parser.options, {}))  # what follows the title
    return render(request, "console/manual.html", {"title": _title(text), "text": content})


def _unlink_other_files(token: "Token") -> None:
    for link in (child for child in token.children or () if child.type == "link_open"):
        target = str(link.attrs["href"])
        if not re.match(r"https?:|#", target) and not re.fullmatch(rf"(\.\./)?{PAGE}(#.*)?", target):
            del link.attrs["href"]
