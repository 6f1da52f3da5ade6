"""Completing the path of a file."""

import os


def paths_starting_with(start: str) -> list[str]:
    """Folders end in a slash. Hidden files are offered only once their dot is typed."""
    folder, slash, name = start.rpartition("/")
    try:
        with os.scandir(os.path.expanduser(folder + slash) or ".") as entries:
            return [
                folder + slash + entry.name + "/" * os.path.isdir(entry)
                for entry in entries
                if entry.name.startswith(name) and (name or not entry.name.startswith("."))
            ]
    except (OSError, ValueError):
        return []
