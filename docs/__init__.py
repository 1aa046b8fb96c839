"""The manual, which is installed as varprior.docs so that Help works offline."""
