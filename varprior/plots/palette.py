"""Colours for plots and the tree. The hues are Okabe and Ito's, which survive colour blindness."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Palette:
    background: str
    surface: str
    text: str
    muted: str
    rule: str
    curve: str
    highlight: str
    ghost: str


LIGHT = Palette("#ffffff", "#f3f5f8", "#1c2330", "#5b6575", "#c5ccd6", "#0072b2", "#c95400", "#6b7280")
DARK = Palette("#1b1e24", "#262a32", "#e8ebf0", "#a2abb9", "#596273", "#56b4e9", "#f0a830", "#b4bac4")
