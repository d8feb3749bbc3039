from apps.console.people import applications, keys, teams, users

__all__ = ["applications", "keys", "teams", "users"]
