"""The model and the specification of its prior, as immutable values."""
