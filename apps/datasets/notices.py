"""What an agent should know about a node's data, beyond its version."""

from apps.core.notes import Note, note
from apps.datasets.models import Node, Watch


def node_notices(node: Node) -> list[Note]:
    held = node.held_versions
    notices = [
        note(
            "A newer file, %(file)s, is held as version %(number)s until an editor reviews it.",
            file=version.file_name,
            number=version.number,
        )
        for version in held
    ]
    for watch in node.watches:
        if watch.is_importing:
            notices.append(note("The folder has a newer file, which is being imported."))
        elif watch.lag:
            notices.append(watch.lag)
        is_held = any(version.file_id == watch.imported_sha256 for version in held)
        if not is_held and (override := _override(node, watch)):
            notices.append(override)
    return notices


def _override(node: Node, watch: Watch) -> Note | None:
    name = watch.feed.source_file
    if watch.failure:
        return note("The folder's %(file)s fails its import, so this data may be outdated.", file=name)
    is_read = node.package_version is not None and watch.feed.kind in node.package_version.kinds
    if node.current and is_read and watch.imported_sha256 and not watch.is_in_force:
        return note(
            "This data does not come from the folder's %(file)s: someone chose version %(number)s instead.",
            file=name,
            number=node.current.number,
        )
    return None
