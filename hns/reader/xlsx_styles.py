"""The looks that an xlsx workbook defines."""

import colorsys
from xml.etree.ElementTree import Element

from hns.reader.looks import BUILT_IN, Look, read_format

_THEME_ORDER = ("lt1", "dk1", "lt2", "dk2", *(f"accent{number}" for number in range(1, 7)), "hlink", "folHlink")


def read_looks(styles: Element) -> list[Look]:
    """The look of each cell style, by its number. Fills are left to `read_fills`, which is seldom needed."""
    formats: dict[str | None, Look] = {str(number): look for number, look in BUILT_IN.items()}
    formats |= {
        element.get("numFmtId"): read_format(element.get("formatCode", ""))
        for element in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    struck, bold = _fonts_with(styles, "strike"), _fonts_with(styles, "b")
    used = [
        (formats.get(style.get("numFmtId"), Look()), style.get("fontId")) for style in styles.iterfind("{*}cellXfs/*")
    ]
    return [look._replace(struck=font in struck, bold=font in bold) for look, font in used]


def _fonts_with(styles: Element, tag: str) -> set[str]:
    return {
        str(number)
        for number, font in enumerate(styles.iterfind("{*}fonts/*"))
        if any(element.get("val") not in ("0", "false") for element in font.iterfind(f".//{{*}}{tag}"))
    }


def read_fills(styles: Element, theme: Element) -> list[str]:
    """The background colour of each cell style, "" if it has none."""
    from openpyxl.styles.colors import COLOR_INDEX

    palette = [colour.get("rgb", "") for colour in styles.iterfind(".//{*}indexedColors/*")] or list(COLOR_INDEX)
    scheme = [theme.find(f".//{{*}}clrScheme/{{*}}{name}/*") for name in _THEME_ORDER]
    named = [colour.get("lastClr") or colour.get("val", "") if colour is not None else "" for colour in scheme]
    fills = {str(number): _colour(fill, palette, named) for number, fill in enumerate(styles.iterfind("{*}fills/*"))}
    return [fills.get(style.get("fillId", ""), "") for style in styles.iterfind("{*}cellXfs/*")]


def _colour(fill: Element, palette: list[str], theme: list[str]) -> str:
    pattern = fill.find("{*}patternFill")
    if pattern is not None and pattern.get("patternType", "none") == "none":
        return ""
    colour = next((one for path in (".//{*}fgColor", ".//{*}color") for one in fill.iterfind(path)), Element("none"))
    rgb = colour.get("rgb", "")
    for attribute, known in (("theme", theme), ("indexed", palette)):
        if 0 <= (number := int(colour.get(attribute, -1))) < len(known):
            rgb = known[number]
    rgb = rgb[-6:].upper() or "000000"  # the automatic colour of a pattern
    if tint := float(colour.get("tint", 0)):
        hue, light, saturation = colorsys.rgb_to_hls(*(byte / 255 for byte in bytes.fromhex(rgb)))
        light = light * (1 + tint) if tint < 0 else light * (1 - tint) + tint
        return bytes(round(part * 255) for part in colorsys.hls_to_rgb(hue, light, saturation)).hex().upper()
    return rgb
