from apps.console.llm import catalogue, manifest, profiles, providers

__all__ = ["catalogue", "manifest", "profiles", "providers"]
