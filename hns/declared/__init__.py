"""The engine behind packages without code: it imports the tables of hns.toml, and serves their tools."""
