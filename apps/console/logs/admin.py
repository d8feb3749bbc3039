from apps.console.logs import audit, calls, jobs

__all__ = ["audit", "calls", "jobs"]
