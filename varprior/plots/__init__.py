"""Draws on the Axes that it is handed."""
