"""The guide: a side panel that builds the prior from answers to questions."""
