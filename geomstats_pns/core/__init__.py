"""What all estimators are built around: the geometry of their data, and the record of their fit."""
