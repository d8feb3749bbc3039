"""The manual of the version that is installed, for pages to link to."""

import re
from itertools import pairwise
from typing import TYPE_CHECKING

from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.safestring import SafeString
from django.utils.text import slugify
from django.views.decorators.http import require_safe

if TYPE_CHECKING:
    from markdown_it.token import Token

# A page's address is its file's name, so that the links between pages hold.
PAGE = r"(?:[a-z-]+/)?[a-z0-9-]+\.md"


@login_required
@require_safe
def show(request: HttpRequest, page: str) -> HttpResponse:
    from markdown_it import MarkdownIt

    if not (file := settings.MANUAL_ROOT / page).is_file():
        raise Http404
    parser, text = MarkdownIt("js-default").disable("image"), file.read_text("utf-8")
    tokens = parser.parse(text)
    for token, following in pairwise(tokens):
        token.attrs.pop("style", None)  # the pages' policy forbids inline styles
        if token.type == "heading_open":
            token.attrs["id"] = slugify(following.content, allow_unicode=True)
        _unlink_other_files(following)
    title = text.partition("\n")[0].lstrip("# ")
    content = SafeString(parser.renderer.render(tokens[3:], parser.options, {}))  # what follows the title
    return render(request, "console/manual.html", {"title": title, "text": content})


def _unlink_other_files(token: "Token") -> None:
    for link in (child for child in token.children or () if child.type == "link_open"):
        target = str(link.attrs["href"])
        if not re.match(r"https?:|#", target) and not re.fullmatch(rf"(\.\./)?{PAGE}(#.*)?", target):
            del link.attrs["href"]
