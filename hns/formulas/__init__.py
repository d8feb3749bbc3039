"""Formulas that read like Excel's. They are parsed, checked for names and types, then computed in decimal."""
