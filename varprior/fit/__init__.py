"""Posteriors, from the built-in fit or from Stan."""
