"""Solvers. They see the data as blocks of rows, and leave warnings about results to callers."""
