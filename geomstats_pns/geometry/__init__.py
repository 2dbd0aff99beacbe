"""Closed forms on the sphere, and the frozen maps that fitted models are made of."""
