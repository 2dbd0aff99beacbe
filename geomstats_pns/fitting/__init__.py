"""Solvers. They see the data only as blocks of rows, return results and never warn."""
