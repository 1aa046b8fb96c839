"""Turns the icon into the formats that Windows and macOS need."""

from pathlib import Path

from PIL import Image
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader


def convert(svg: Path, folder: Path) -> None:
    """Writes varprior.png, varprior.ico and varprior.icns."""
    reader = QImageReader(str(svg))
    reader.setScaledSize(QSize(1024, 1024))
    png = folder / "varprior.png"
    if not reader.read().save(str(png)):
        raise SystemExit(f"{svg} could not be drawn: {reader.errorString()}")
    with Image.open(png) as picture:
        picture.save(png.with_suffix(".ico"))
        picture.save(png.with_suffix(".icns"))
