"""A workbook's own formulas, served as a tool. Only `engine` and what imports it need the calculators' template."""
