"""What a package says of itself in hns.toml. These models check its shape; `hns.declared` checks its meaning."""

from hns.manifest.files import FileKind, is_accepted
from hns.manifest.package import CODE_FILE, MANIFEST_FILE, Example, Manifest

__all__ = ["CODE_FILE", "MANIFEST_FILE", "Example", "FileKind", "Manifest", "is_accepted"]
