"""The joint prior that a specification and a design define."""
