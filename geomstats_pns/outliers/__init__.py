"""Rows that do not belong: naming those that take over a fit, and fitting without them."""
