"""Outcomes simulated from the whole prior, with what they show."""
