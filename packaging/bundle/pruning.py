"""Leaves out the Qt plugins that the window cannot use on Linux, and the libraries that only they need."""

import re
from pathlib import Path

from PyInstaller.depend.bindepend import get_imports

Entry = tuple[str, str, str]  # the path in the bundle, the source, and the kind

# Embedded screens, OpenGL, translations, and the GTK theme, which would bring a second copy of the desktop.
_UNUSED = re.compile(
    r"PySide6/Qt/(translations|plugins/(egldeviceintegrations|generic|xcbglintegrations|wayland-graphics"
    r"|platformthemes/libqgtk|platforms/libq(eglfs|linuxfb|minimal|vkkhrdisplay|vnc)|.*virtualkeyboard))"
)
_SHARED = re.compile(r"(PySide6/Qt/lib/)?lib(?!python)[^/]*")


def pruned(entries: list[Entry]) -> list[Entry]:
    entries = [entry for entry in entries if not _UNUSED.match(entry[0])]
    users = [source for name, source, kind in entries if kind in ("BINARY", "EXTENSION") and not _is_shared(name)]
    needed = {Path(name).name for source in users for name, _ in get_imports(source)}  # indirectly too
    return [entry for entry in entries if not _is_shared(entry[0]) or Path(entry[0]).name in needed]


def _is_shared(name: str) -> bool:
    return bool(_SHARED.fullmatch(name))
