"""What an agent should know about a node's data, beyond its version."""

from apps.core.notes import Note, note
from apps.datasets.models import Node, Watch


def node_notices(node: Node) -> list[Note]:
    notices = []
    held = node.versions.awaiting_review().first()
    if held:
        notices.append(
            note(
                "A newer file, %(file)s, is held as version %(number)s until an editor reviews it.",
                file=held.file_name,
                number=held.number,
            )
        )
    if watch := node.get_watch():
        if watch.is_importing:
            notices.append(note("The folder has a newer file, which is being imported."))
        elif watch.lag:
            notices.append(watch.lag)
        if (held is None or held.file_id != watch.imported_sha256) and (override := _override(node, watch)):
            notices.append(override)
    return notices


def _override(node: Node, watch: Watch) -> Note | None:
    if watch.failure:
        return note("The folder's %(file)s fails its import, so this data may be outdated.", file=node.source_file)
    if node.current and watch.imported_sha256 not in ("", node.current.file_id):
        return note(
            "This data does not come from the folder's %(file)s: someone chose version %(number)s instead.",
            file=node.source_file,
            number=node.current.number,
        )
    return None
