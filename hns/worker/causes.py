"""Why pydantic refused a value, in the caller's language. Its own words are English only."""

from pydantic_core import ErrorDetails

from hns.i18n import gettext as _


def cause_of(fault: ErrorDetails) -> str:
    """A validator that the package's author wrote keeps its words."""
    context = fault.get("ctx", {})
    kind, limit = fault["type"], {"limit": next(iter(context.values()), "")}
    match kind:
        case "greater_than":
            return _("This must be more than %(limit)s") % limit
        case "greater_than_equal":
            return _("This must be at least %(limit)s") % limit
        case "less_than":
            return _("This must be less than %(limit)s") % limit
        case "less_than_equal":
            return _("This must be at most %(limit)s") % limit
        case "multiple_of":
            return _("This must be a multiple of %(limit)s") % limit
        case "too_short" | "string_too_short":
            return _("Its length must be at least %(limit)s") % {"limit": context["min_length"]}
        case "too_long" | "string_too_long":
            return _("Its length must be at most %(limit)s") % {"limit": context["max_length"]}
        case "string_pattern_mismatch":
            return _("This must match the pattern %(limit)s") % limit
        case "decimal_max_places":
            return _("This must have at most %(limit)s decimals") % limit
        case "decimal_max_digits" | "decimal_whole_digits":
            return _("This has too many digits")
        case "date_past" | "datetime_past":
            return _("This must be in the past")
        case "date_future" | "datetime_future":
            return _("This must be in the future")
        case "time_delta_type" | "time_delta_parsing":
            return _("This must be a duration, written like PT1H30M")
        case "enum" | "literal_error":
            return _("This must be one of: %(values)s") % {"values": context["expected"].replace("' or '", "', '")}
    return _expected(kind.partition("_")[0]) or fault["msg"].removeprefix("Value error, ").rstrip(".")


def _expected(kind: str) -> str | None:
    match kind:
        case "string":
            return _("This must be a text")
        case "int":
            return _("This must be a whole number")
        case "float" | "decimal":
            return _("This must be a number, written like 12.5")
        case "finite":
            return _("This must be a finite number")
        case "bool":
            return _("This must be true or false")
        case "list" | "tuple" | "set":
            return _("This must be a list")
        case "dict" | "model":
            return _("This must be an object")
        case "date":
            return _("This must be a date, written like 2026-07-14")
        case "datetime":
            return _("This must be a date and a time, written like 2026-07-14T09:30")
        case "time":
            return _("This must be a time, written like 09:30")
    return None
