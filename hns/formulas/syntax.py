"""A formula's text, as a tree."""

from dataclasses import dataclass
from decimal import Decimal
from functools import cache

from lark import Lark, Token, Transformer, UnexpectedCharacters, UnexpectedToken, v_args

from hns.errors import Error
from hns.i18n import gettext as _
from hns.text import fold

MAX_LENGTH = 2000
MAX_DEPTH = 64

# From the loosest operator to the tightest, as in Excel.
_GRAMMAR = r"""
?comparison: joined | comparison COMPARES joined -> operation
?joined: sum | joined JOINS sum -> operation
?sum: product | sum SIGN product -> operation
?product: signed | product TIMES signed -> operation
?signed: percentage | SIGN signed -> sign
?percentage: atom | percentage "%" -> percent
?atom: NUMBER -> number
     | TEXT -> text
     | NAME -> name
     | NAME "(" [comparison ("," comparison)*] ")" -> function
     | "(" comparison ")"

COMPARES: "<>" | "<=" | ">=" | "=" | "<" | ">"
JOINS: "&"
SIGN: "+" | "-"
TIMES: "*" | "/"
NUMBER: /[0-9]{1,30}(\.[0-9]{1,30})?|\.[0-9]{1,30}/
TEXT: /"([^"]|"")*"/
NAME: /[^\W\d]\w*(\.[^\W\d]\w*)*/
%ignore /\s+/
"""


class FormulaFault(Error):
    """A formula that could never be computed."""


@dataclass(frozen=True)
class Constant:
    value: Decimal | int | str | bool


@dataclass(frozen=True)
class Reference:
    path: tuple[str, ...]  # article.prix is ("article", "prix")


@dataclass(frozen=True)
class Application:
    """Of an operator, or of a function named in capitals."""

    name: str
    operands: tuple["Tree", ...]
    depth: int


Tree = Constant | Reference | Application


def parse(text: str) -> Tree:
    """The English spelling, which is the one that hns.toml holds."""
    if len(text) > MAX_LENGTH:
        raise FormulaFault(_("A formula may have %(limit)d characters. Split it into steps.") % {"limit": MAX_LENGTH})
    try:
        return parser().parse(text.strip().removeprefix("="))  # type: ignore[return-value]
    except UnexpectedCharacters as error:
        unexpected = error.char
    except UnexpectedToken as error:
        unexpected = str(error.token)
    if unexpected == '"':
        raise FormulaFault(_("A text has no closing quote."))
    if unexpected == ";":
        raise FormulaFault(_("“;” is not expected there. In hns.toml, write as in ROUND(x * 1.2, 2)."))
    if not unexpected:
        raise FormulaFault(_("The formula is incomplete: a value or a closing bracket is missing."))
    raise FormulaFault(_("“%(text)s” is not expected there.") % {"text": unexpected[:40]})


@cache
def parser() -> Lark:
    return Lark(_GRAMMAR, start="comparison", parser="lalr", lexer="basic", transformer=_Builder())


@v_args(inline=True)
class _Builder(Transformer[Token, Tree]):
    def number(self, digits: Token) -> Tree:
        return Constant(Decimal(digits) if "." in digits else int(digits))

    def text(self, quoted: Token) -> Tree:
        return Constant(quoted[1:-1].replace('""', '"'))

    def name(self, dotted: Token) -> Tree:
        name = fold(str(dotted))
        return Constant(name == "true") if name in ("true", "false") else Reference(tuple(name.split(".")))

    def function(self, name: Token, *operands: Tree | None) -> Tree:
        if name.upper() in ("TRUE", "FALSE") and not any(operands):
            return self.name(name)
        return _apply(name.upper(), *filter(None, operands))

    def operation(self, left: Tree, operator: Token, right: Tree) -> Tree:
        return _apply(str(operator), left, right)

    def sign(self, operator: Token, operand: Tree) -> Tree:
        return _apply(str(operator), Constant(0), operand)

    def percent(self, operand: Tree) -> Tree:
        return _apply("/", operand, Constant(100))


def _apply(name: str, *operands: Tree) -> Application:
    depth = 1 + max((each.depth for each in operands if isinstance(each, Application)), default=0)
    if depth > MAX_DEPTH:
        raise FormulaFault(_("A formula may nest %(limit)d operations. Split it into steps.") % {"limit": MAX_DEPTH})
    return Application(name, operands, depth)
