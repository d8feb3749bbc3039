"""What an agent should know about a node's data, beyond its version."""

from apps.core.notes import Note, note
from apps.datasets.models import Node, Outcome, Watch
from apps.datasets.models.imports import Attempt


def node_notices(node: Node) -> list[Note]:
    held = node.held_versions
    notices = [_held(version.file_name, version.number) for version in held]
    for watch in node.watches:
        if watch.is_importing:
            notices.append(note("The folder has a newer file, which is being imported."))
        elif watch.lag:
            notices.append(watch.lag)
        is_held = any(version.file_id == watch.imported_sha256 for version in held)
        if not is_held and (override := _override(node, watch)):
            notices.append(override)
    return notices


def check_notice(watch: Watch, attempt: Attempt) -> Note | None:
    """What members are told of a folder's check. Its own message may quote cells that are kept from them."""
    name, number, code = watch.feed.source_file, attempt.version_number, watch.feed.node.package_version
    match attempt.outcome if code and code.restrictions.ask_who else None:
        case Outcome.FAILED:
            return _failing(name)
        case Outcome.HELD:
            return _held(name, number)
        case Outcome.IMPORTED:
            return note("%(file)s is imported: version %(number)s is now current.", file=name, number=number)
    message: Note | None = attempt.message
    return message


def _held(name: str, number: int | None) -> Note:
    return note(
        "A newer file, %(file)s, is held as version %(number)s until an editor reviews it.", file=name, number=number
    )


def _failing(name: str) -> Note:
    return note("The folder's %(file)s fails its import, so this data may be outdated.", file=name)


def _override(node: Node, watch: Watch) -> Note | None:
    name = watch.feed.source_file
    if watch.failure:
        return _failing(name)
    is_read = node.package_version is not None and watch.feed.kind in node.package_version.kinds
    if node.current and is_read and watch.imported_sha256 and not watch.is_in_force:
        return note(
            "This data does not come from the folder's %(file)s: someone chose version %(number)s instead.",
            file=name,
            number=node.current.number,
        )
    return None
