"""How far a posterior depends on its prior."""
