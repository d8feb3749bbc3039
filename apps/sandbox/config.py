"""The settings that the sandbox needs, read from the environment alike by the server and by the author's commands."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Self

MB = 1024 * 1024


class BadSetting(ValueError):
    """An HNS_* variable holds a value that cannot be used."""


@dataclass(frozen=True)
class Limits:
    """Each field is set by the variable of the same name: `max_file_mb` by HNS_MAX_FILE_MB."""

    max_file_mb: int = 100
    max_unzipped_mb: int = 2048
    max_cells: int = 30_000_000
    max_package_mb: int = 50
    max_package_unzipped_mb: int = 200
    max_package_entries: int = 2000
    import_seconds: int = 600
    import_memory_mb: int = 4096
    max_data_mb: int = 4096
    call_seconds: int = 10
    call_memory_mb: int = 1024
    max_arguments_mb: int = 1
    max_result_mb: int = 1
    max_output_mb: int = 16
    warm_workers: int = 256
    idle_worker_seconds: int = 600
    waiting_calls: int = 256

    @classmethod
    def from_environment(cls, environment: Mapping[str, str]) -> Self:
        chosen = {}
        for limit in fields(cls):
            variable = f"HNS_{limit.name.upper()}"
            if text := environment.get(variable):
                if not text.isdecimal() or int(text) == 0:
                    raise BadSetting(f"{variable} must be a positive whole number, not {text!r}.")
                chosen[limit.name] = int(text)
        return cls(**chosen)


@dataclass(frozen=True)
class Config:
    home: Path
    confined: bool = True
    language: str = "en"
    time_zone: str = "Europe/Paris"
    limits: Limits = field(default_factory=Limits)

    def speaking(self, language: str | None) -> Self:
        """The language is that of the messages alone: it changes nothing in how a file is read."""
        return replace(self, language=language or self.language)

    @classmethod
    def from_environment(cls, environment: Mapping[str, str] = os.environ) -> Self:
        sandbox = environment.get("HNS_SANDBOX") or "on"
        if sandbox not in ("on", "off"):
            raise BadSetting(f"HNS_SANDBOX must be on or off, not {sandbox!r}.")
        return cls(
            home=Path(environment.get("HNS_HOME") or "~/.local/share/hns").expanduser().resolve(),
            confined=sandbox == "on",
            language=environment.get("HNS_LANGUAGE") or cls.language,
            time_zone=environment.get("HNS_TIME_ZONE") or cls.time_zone,
            limits=Limits.from_environment(environment),
        )
