"""The files that a package version reads: one of each kind. A package of one file has the one kind ""."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self

from django.db import models
from django.utils.translation import gettext_lazy as _

from apps.core.notes import Note, note
from hns.manifest import Manifest, is_accepted

ONLY_KIND = ""


class Origin(models.TextChoices):
    OWN = "", ""
    INITIAL = "initial", _("The package’s initial data")
    SAMPLE = "sample", _("The package’s sample")


@dataclass(frozen=True)
class Input:
    kind: str
    sha256: str
    name: str
    origin: str = Origin.OWN

    @property
    def is_initial(self) -> bool:
        return self.origin == Origin.INITIAL

    @property
    def may_leave_its_package(self) -> bool:
        """An initial file or a sample may not: another package could read the columns that its own leaves out."""
        return self.origin == Origin.OWN


class Kinds(dict[str, list[str]]):
    """The names that each kind of file accepts."""

    @classmethod
    def of(cls, manifest: Manifest) -> Self:
        return cls({kind: options.accepts for kind, options in manifest.kinds.items()})

    @property
    def are_several(self) -> bool:
        return bool(self.keys() - {ONLY_KIND})

    @property
    def patterns(self) -> list[str]:
        return list(dict.fromkeys(pattern for patterns in self.values() for pattern in patterns))

    def named(self, name: str) -> list[str]:
        return [kind for kind, patterns in self.items() if is_accepted(name, patterns)]

    def why_unfit(self, name: str) -> Note | None:
        """Why this name does not say which kind the file is."""
        fitting = self.named(name)
        if not fitting:
            return note("the file must be named like %(patterns)s.", patterns=", ".join(self.patterns))
        if len(fitting) > 1:
            return note("its name fits several kinds of file: %(kinds)s. Rename it.", kinds=self.describe(fitting))
        return None

    def kind_of(self, file: Input) -> str | None:
        """A file keeps its kind from one package version to the next. Where that kind is gone, its name decides."""
        if file.kind in self:
            return file.kind
        fitting = self.named(file.name)
        return fitting[0] if len(fitting) == 1 else None

    def choose(self, files: Iterable[Input]) -> Mapping[str, Input]:
        """The first file of each kind, in the order of the kinds."""
        found = {self.kind_of(file): file for file in reversed(list(files))}
        return {kind: replace(found[kind], kind=kind) for kind in self if kind in found}

    def why_incomplete(self, present: Container[str]) -> Note | None:
        missing = [kind for kind in self if kind not in present]
        if len(missing) > 1:
            return note("These files are still missing: %(kinds)s.", kinds=self.describe(missing))
        return note("This file is still missing: %(kind)s.", kind=self.describe(missing)) if missing else None

    def describe(self, kinds: Iterable[str]) -> str:
        return ", ".join(f"{kind} ({', '.join(self[kind])})" if kind else ", ".join(self[kind]) for kind in kinds)
