"""Files that the installed program needs: examples and the icon."""
