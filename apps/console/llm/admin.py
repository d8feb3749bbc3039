from apps.console.llm import catalogue, manifest, prices, profiles, providers

__all__ = ["catalogue", "manifest", "prices", "profiles", "providers"]
