"""Principal Nested Spheres for geomstats."""
