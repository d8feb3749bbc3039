"""The tables and columns that patterns ask for, and the words by which they are recognised."""

from django.utils.translation import gettext_lazy as _

from apps.console.tools.guessing import Lookup, Role
from hns.formulas.terms import NUMBERS

CODES, DAYS, STEPS = ("text", "integer", "codes"), ("date", "datetime"), ("band", *NUMBERS)
CUSTOMER_WORDS = "client customer compte account"

REFERENCE = Role("reference", _("The product’s reference"), CODES, "ref sku article produit product item ean code")
PRICE = Role("price", _("The price"), NUMBERS, "prix price tarif montant amount cout cost")
RATE = Role("rate", _("The discount, as a percentage"), NUMBERS, "taux rate remise discount rabais valeur value")
FAMILY = Role(
    "family", _("The product’s family"), CODES, "famil gamme rayon range", is_optional=True, may_be_across=True
)
ZONE = Role("zone", _("The zone"), CODES, "zone secteur region area", may_be_across=True)
CATEGORY = Role("category", _("The customer’s category"), CODES, "categor segment group")

PRODUCT_WORDS = "article catalog produit product tarif price prix"
PRODUCTS = Lookup("products", _("The table of products"), PRODUCT_WORDS, (REFERENCE, PRICE))
FAMILIES = Lookup("products", PRODUCTS.label, PRODUCT_WORDS, (REFERENCE, PRICE, FAMILY))
DISCOUNTS = Lookup(
    "discounts",
    _("The table of discounts"),
    "remise discount condition",
    (
        Role("customer", _("The customer, or the customer’s category"), CODES, f"{CUSTOMER_WORDS} {CATEGORY.words}"),
        FAMILY,
        RATE,
    ),
)
CUSTOMERS = Lookup(
    "customers",
    _("If discounts go by category, the table of customers"),
    CUSTOMER_WORDS,
    (Role("customer", _("The customer’s code"), CODES, f"code {CUSTOMER_WORDS}"), CATEGORY),
    is_optional=True,
)
BREAKS = Lookup(
    "breaks",
    _("The table of quantity breaks"),
    "palier break degressi quantit volume tier",
    (
        Role(
            "least", _("The quantity from which a break applies, or its band"), STEPS, "partir from min seuil quantit"
        ),
        RATE,
        Role(
            "reference",
            _("The product’s reference, if each has its own breaks"),
            CODES,
            REFERENCE.words,
            is_optional=True,
        ),
    ),
)
GRID = Lookup(
    "grid",
    _("The grid"),
    "grille grid port transport shipping",
    (
        Role("band", _("The band of weight, or its upper limit"), STEPS, "tranche band poids weight jusqu kg"),
        ZONE,
        PRICE,
    ),
)
ZONES = Lookup(
    "zones",
    _("If another table gives each place its zone, that table"),
    ZONE.words,
    (Role("place", _("The places"), CODES, "departement pays countr postal postcode ville town state count"), ZONE),
    is_optional=True,
)
DATED = Lookup(
    "prices",
    _("The table of prices"),
    "histori promo tarif price prix",
    (
        REFERENCE,
        PRICE,
        Role("start", _("The first day of validity"), DAYS, "du debut depuis partir from start since"),
        Role(
            "end",
            _("The last day, or nothing if there is no end"),
            DAYS,
            "au fin jusqu to end until",
            is_optional=True,
            is_open=True,
        ),
    ),
)
OFFERS = Lookup(
    "offers",
    _("The table of offers"),
    "offre offer",
    (REFERENCE, Role("supplier", _("The supplier"), CODES, "fournisseur supplier producteur vendor grower"), PRICE),
)
LINES = Lookup(
    "lines",
    _("The tool that prices one line"),
    "net",
    (Role("amount", _("The result to add up"), NUMBERS, "total montant amount"),),
    is_a_tool=True,
)
