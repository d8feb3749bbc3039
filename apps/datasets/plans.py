"""What `planning` decides for an import."""

import hashlib
from dataclasses import dataclass
from datetime import datetime

from apps.core.notes import Note
from apps.datasets.models import DataVersion, Import, Outcome
from apps.packages.inputs import Input
from apps.packages.models import InitialData, PackageVersion


@dataclass(frozen=True)
class Recipe:
    """Some code, and the file of each kind that it would read."""

    code: PackageVersion
    files: tuple[Input, ...]
    # Those of `files` that the import brings. The others are the node's already.
    new_files: tuple[Input, ...] = ()
    # An initial file that this code may fail on. Nothing that is said of the build may then quote the script.
    secret: Input | None = None

    @property
    def missing(self) -> Note | None:
        return self.code.kinds.why_incomplete({file.kind for file in self.files})

    @property
    def is_initial(self) -> bool:
        return bool(self.files) and all(file.is_initial for file in self.files)

    @property
    def new_kinds(self) -> list[str]:
        return [file.kind for file in self.new_files]

    @property
    def has_other_files(self) -> bool:
        return 0 < len(self.new_files) < len(self.files)

    def is_that_of(self, version: DataVersion) -> bool:
        contents = [{(file.kind, file.sha256) for file in files} for files in (self.files, version.inputs)]
        return self.code == version.package_version and contents[0] == contents[1]


@dataclass(frozen=True)
class Plan:
    """Everything that a build depends on. If it is no longer the same when the build ends, the build is redone."""

    # In the order in which they are tried.
    recipes: tuple[Recipe, ...]
    base: DataVersion | None
    # The files that the import brings, and the imports of its batch that all but the first belong to.
    brought: tuple[Input, ...] = ()
    companions: tuple[Import, ...] = ()
    # The latest version, with the reason, when it has no recipe: its tools' names clash, or it lacks a file.
    obstacle: tuple[PackageVersion, Note] | None = None
    # When the version is to come into force, if not at once.
    effective_at: datetime | None = None
    # Its outcome is read by someone who may have no right to the files of other kinds.
    is_a_writers: bool = False
    # The kinds that have no file yet. The files brought are then only checked, and wait for the others.
    missing: Note | None = None
    # The folder's previous file and the digest of its rows, while other data is in force. An update does not rebuild
    # that file, so the digest may be that of older code.
    previous: tuple[str, str] | None = None
    # The kept version that the running code built from these very bytes. No script runs: it is only compared.
    known: DataVersion | None = None
    # The new code's own initial data, which stands in if it cannot read the initial files in force.
    fallback: InitialData | None = None

    @property
    def lead(self) -> Input:
        """The file that the version will be known by. A rebuild keeps that of the version in force."""
        if self.brought:
            return self.brought[0]
        files = self.recipes[0].files
        return next((file for file in files if self.base and file.name == self.base.file_name), files[0])

    def gives(self, version: DataVersion) -> bool:
        """Whether there is no need to build that version again."""
        return any(recipe.is_that_of(version) for recipe in self.recipes)

    @property
    def signature(self) -> str:
        """With the lead's SHA-256, it tells a build that has failed before."""
        codes = " ".join(recipe.code.sha256 for recipe in self.recipes)
        files = sorted({file.sha256 for recipe in self.recipes for file in recipe.files})
        return codes if len(files) == 1 else hashlib.sha256(f"{codes} {files} {self.is_a_writers}".encode()).hexdigest()


@dataclass(frozen=True)
class Settled:
    """The import ends without running anything."""

    outcome: Outcome
    message: Note | None
    version_number: int | None = None


@dataclass(frozen=True)
class Switch:
    """An update with nothing to rebuild: the node takes this code, with its own initial data if it has any."""

    code: PackageVersion


@dataclass(frozen=True)
class Blocked:
    """An update that cannot be made."""

    code: PackageVersion
    reason: Note


@dataclass(frozen=True)
class FailedBefore:
    earlier: Import
    plan: Plan


Decision = Plan | Settled | Switch | Blocked | FailedBefore
