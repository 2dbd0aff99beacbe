"""The estimators: parameters, warnings and fitted attributes."""
