"""A model's answer as HTML, with its numbers as it wrote them.

A document or a tool may have dictated it, so it can run nothing and load nothing.
"""

import re
from collections.abc import Collection, Iterator
from functools import cache
from typing import TYPE_CHECKING

from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from apps.jobs.figures.reading import find_figures

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock
    from markdown_it.rules_core import StateCore
    from markdown_it.rules_inline import StateInline
    from markdown_it.token import Token

# Signs of arithmetic, which Markdown would take for emphasis: 2*159, 2 *159, (a)*b, 2**3.
OPERATOR = re.compile(
    r"""(?<=[\w)€$£%]) \* (?=[\w(€$£]) | (?<=[\d)€$£%]) \* (?=[ ]?-?[\d(€$£]) | (?<=[\d)€$£%][ ]) \* (?=[\d(€$£])
      | (?<=\d) \*\* (?=\d)""",
    re.VERBOSE,
)
# "> 100 kg" is a bound, not a quotation.
BOUND = re.compile(r">(?:=| ?[€$£]?\d)")


def render_markdown(text: str, unverified: Collection[str] = ()) -> SafeString:
    """The figures listed in `unverified` are marked."""
    return SafeString(_parser().render(text, {"unverified": unverified}))


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # This preset escapes HTML, and refuses links to scripts. An image would send its address out as the page opens.
    parser = MarkdownIt("js-default", {"breaks": True}).disable("image")
    parser.block.ruler.at("blockquote", _quotation, {"alt": ["paragraph", "reference", "blockquote", "list"]})
    parser.inline.ruler.before("emphasis", "operator", _operator)
    parser.core.ruler.push("adapt", _adapt)
    return parser


def _quotation(state: "StateBlock", line: int, end: int, silent: bool) -> bool:
    from markdown_it.rules_block import blockquote

    is_bound = BOUND.match(state.src, state.bMarks[line] + state.tShift[line])
    return not is_bound and blockquote(state, line, end, silent)


def _operator(state: "StateInline", silent: bool) -> bool:
    if not (operator := OPERATOR.match(state.src, state.pos)):
        return False
    if not silent:
        state.pending += operator[0]
    state.pos = operator.end()
    return True


def _adapt(state: "StateCore") -> None:
    for token in state.tokens:
        # The pages' policy forbids inline styles.
        if style := token.attrs.pop("style", None):
            token.attrs["class"] = str(style).removeprefix("text-align:")
        # A browser would number the items itself, and show "10. … 25. …" as 10 and 11.
        if token.type == "list_item_open" and token.info and int(token.info) != 1:
            token.attrs["value"] = token.info
        for child in token.children or ():
            if child.type == "link_open":
                child.attrs |= {"target": "_blank", "rel": "noopener noreferrer nofollow"}
        if token.children and (unverified := state.env["unverified"]):
            token.children = [part for child in token.children for part in _marked(child, unverified)]


def _marked(token: "Token", unverified: Collection[str]) -> Iterator["Token"]:
    from markdown_it.token import Token

    text, position = token.content, 0
    for figure in find_figures(text) if token.type in ("text", "code_inline") else ():
        if figure.text in unverified and figure.start >= position:
            yield token.copy(content=text[position : figure.start], type="text")
            yield Token("mark_open", "mark", 1, attrs={"class": "unverified", "title": _("No tool gave this figure.")})
            yield token.copy(content=figure.text)
            yield Token("mark_close", "mark", -1)
            position = figure.start + len(figure.text)
    yield token.copy(content=text[position:], type="text") if position else token
