"""The floors of the solvers, which all come from float64."""

import numpy as np

EPS = float(np.finfo(float).eps)
ROUNDING = 4 * EPS
"""Relative error of one computed angle."""
LEAST_SPREAD = 45 * EPS
"""Rounding leaves up to this spread along directions that unit rows avoid."""
HALF_DIGITS = EPS**0.5
"""A number that is this share of what it was subtracted from has lost half its digits."""
TINY = float(np.finfo(float).tiny) ** 0.5
"""Keeps a divisor from zero. It is lost beside any real value, and its square is still a float."""
