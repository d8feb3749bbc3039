"""The tools that most price lists call for, written for the tables and columns that a person chose.

Their names are in her language, since she reads them in every formula.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext, pgettext_lazy
from django_stubs_ext import StrOrPromise

from apps.console.tools import lookups
from apps.console.tools.guessing import Candidate, Lookup, likeness
from hns.declared.package import Declared
from hns.survey.units import names_a_measure

Json = dict[str, Any]


@dataclass(frozen=True)
class Choice:
    table: str
    columns: Mapping[str, Candidate]  # by role

    def __getitem__(self, role: str) -> str:
        return self.columns[role].name

    def has(self, role: str) -> bool:
        return role in self.columns

    def parameter(self, role: str) -> Json:
        """One by which that column can be searched."""
        return {"type": "integer" if self.columns[role].kind == "integer" else "text"}

    def find(self, name: str, where: Mapping[str, str], **options: Any) -> Json:
        """`where` goes by role, and skips those that no column plays."""
        conditions = {self[role]: condition for role, condition in where.items() if self.has(role)}
        return {"name": name, "find": self.table, "where": conditions, **options}

    def find_band(self, name: str, role: str, value: str, operator: str, where: Mapping[str, str]) -> Json:
        """A band holds the value. Among mere limits, the row is the nearest of those that meet the operator."""
        if self.columns[role].kind == "band":
            return self.find(name, {role: f"= {value}", **where})
        nearest = {"highest" if operator == "<=" else "lowest": self[role]}
        return self.find(name, {role: f"{operator} {value}", **where}, **nearest)


Chosen = Mapping[str, Choice]  # by lookup, without the optional ones that were left out


def _price(chosen: Chosen, _package: Declared) -> Json:
    reference, quantity = pgettext("name", "reference"), pgettext("name", "quantity")
    product, unit = pgettext("name", "product"), pgettext("name", "unit_price")
    products = chosen["products"]
    parameters = {reference: products.parameter("reference"), quantity: _quantity(chosen)}
    steps, rates = [products.find(product, {"reference": f"= {reference}"})], []
    if discounts := chosen.get("discounts"):
        customer, account = pgettext("name", "customer"), pgettext("name", "account")
        discount = pgettext("name", "discount")
        where = {
            "customer": f"= {customer}",
            "family": f"= {product}.{products['family']}" if products.has("family") else "= ",
        }
        if customers := chosen.get("customers"):
            steps.append(customers.find(account, {"customer": where["customer"]}))
            where["customer"] = f"= {account}.{customers['category']}"
        parameters = {customer: (customers or discounts).parameter("customer")} | parameters
        steps.append(discounts.find(discount, where))
        rates.append(f"{discount}.{discounts['rate']}")
    if breaks := chosen.get("breaks"):
        tier = pgettext("name", "tier")
        steps.append(breaks.find_band(tier, "least", quantity, "<=", {"reference": f"= {reference}"}))
        rates.append(f"{tier}.{breaks['rate']}")
    # A file that writes 5 for 5 % would give a negative price.
    mistaken = _("A discount must be a percentage below 100, such as 0.05 for five per cent.")
    steps += [{"check": f"{rate} < 1", "message": mistaken} for rate in rates]
    price = " * ".join([f"{product}.{products['price']}", *(f"(1 - {rate})" for rate in rates)])
    steps.append({"name": unit, "formula": f"ROUND({price}, 2)" if rates else price})
    total = f"ROUND({unit} * {quantity}, 2)"
    return {"parameters": parameters, "steps": steps, "returns": {unit: unit, "total": total}}


def _quantity(chosen: Chosen) -> Json:
    """Whole, unless the breaks or the price are by weight or another measure."""
    unit = chosen["breaks"].columns["least"].unit if "breaks" in chosen else ""
    is_measured = names_a_measure(unit or chosen["products"].columns["price"].unit)
    return {"type": "number" if is_measured else "integer", "min": 0 if is_measured else 1, "default": 1, "unit": unit}


def _grid(chosen: Chosen, _package: Declared) -> Json:
    weight, area = pgettext("name", "weight"), pgettext("name", "area")
    line, price = pgettext("name", "tariff"), pgettext("name", "price")
    grid, steps = chosen["grid"], []
    if zones := chosen.get("zones"):
        place, zone = pgettext("name", "destination"), f"{area}.{zones['zone']}"
        parameter = zones.parameter("place") | {"description": zones.columns["place"].label}
        steps.append(zones.find(area, {"place": f"= {place}"}))
    else:
        place = zone = pgettext("name", "zone")
        parameter = grid.parameter("zone")
    steps.append(grid.find_band(line, "band", weight, ">=", {"zone": f"= {zone}"}))
    parameters = {place: parameter, weight: {"type": "number", "min": 0, "unit": grid.columns["band"].unit}}
    return {"parameters": parameters, "steps": steps, "returns": {price: f"{line}.{grid['price']}"}}


def _dated(chosen: Chosen, _package: Declared) -> Json:
    reference, day = pgettext("name", "reference"), pgettext("name", "day")
    line, price = pgettext("name", "tariff"), pgettext("name", "price")
    prices = chosen["prices"]
    where = {"reference": f"= {reference}", "start": f"<= {day}", "end": f">= {day}"}
    return {
        "parameters": {reference: prices.parameter("reference"), day: {"type": "date"}},
        "steps": [prices.find(line, where, highest=None if prices.has("end") else prices["start"])],
        "returns": {price: f"{line}.{prices['price']}"},
    }


def _cheapest(chosen: Chosen, _package: Declared) -> Json:
    offer, supplier = pgettext("name", "offer"), pgettext("name", "supplier")
    price = pgettext("name", "price")
    offers = chosen["offers"]
    reference = offers["reference"]
    return {
        "parameters": {reference: offers.parameter("reference")},
        "steps": [offers.find(offer, {"reference": f"= {reference}"}, lowest=offers["price"], ties="first")],
        "returns": {supplier: f"{offer}.{offers['supplier']}", price: f"{offer}.{offers['price']}"},
    }


def _order(chosen: Chosen, package: Declared) -> Json:
    """The customer and the day are the same for all lines, so they are asked for once."""
    detail, lines = pgettext("name", "detail"), pgettext("name", "lines")
    tool = chosen["lines"]
    shared = {
        name: parameter.declared()
        for name, parameter in package.manifest.tools[tool.table].parameters.items()
        if parameter.type == "date" or likeness(lookups.CUSTOMER_WORDS, name)
    }
    return {
        "parameters": shared,
        "steps": [{"name": detail, "call": tool.table, "each": lines}],
        "returns": {lines: detail, "total": f"SUM({detail}.{tool['amount']})"},
    }


@dataclass(frozen=True)
class Pattern:
    title: StrOrPromise
    name: StrOrPromise
    description: StrOrPromise
    lookups: tuple[Lookup, ...]
    write: Callable[[Chosen, Declared], Json]


PATTERNS = {
    "price": Pattern(
        gettext_lazy("Price × quantity"),
        pgettext_lazy("name", "total_price"),
        gettext_lazy("The price of a quantity of one product."),
        (lookups.PRODUCTS,),
        _price,
    ),
    "discount": Pattern(
        gettext_lazy("A discount by customer"),
        pgettext_lazy("name", "net_price"),
        gettext_lazy("The net price of a quantity of one product, for one customer."),
        (lookups.FAMILIES, lookups.DISCOUNTS, lookups.CUSTOMERS),
        _price,
    ),
    "breaks": Pattern(
        gettext_lazy("Quantity breaks"),
        pgettext_lazy("name", "volume_price"),
        gettext_lazy("The price of a quantity of one product, with the discount that this quantity earns."),
        (lookups.PRODUCTS, lookups.BREAKS),
        _price,
    ),
    "grid": Pattern(
        gettext_lazy("A grid by zone and band"),
        pgettext_lazy("name", "shipping"),
        gettext_lazy("The cost of shipping a weight to a destination."),
        (lookups.GRID, lookups.ZONES),
        _grid,
    ),
    "dated": Pattern(
        gettext_lazy("A price valid on a date"),
        pgettext_lazy("name", "price_on_date"),
        gettext_lazy("The price of one product on a given day."),
        (lookups.DATED,),
        _dated,
    ),
    "cheapest": Pattern(
        gettext_lazy("The cheapest offer"),
        pgettext_lazy("name", "cheapest"),
        gettext_lazy("The cheapest supplier of one product, and its price."),
        (lookups.OFFERS,),
        _cheapest,
    ),
    "order": Pattern(
        gettext_lazy("An order of several lines"),
        pgettext_lazy("name", "order"),
        gettext_lazy("The total of an order of several lines."),
        (lookups.LINES,),
        _order,
    ),
}
