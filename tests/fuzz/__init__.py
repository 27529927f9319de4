"""Seeded random kernels whose results a GPU defines, on which both of our builds must agree with an oracle.

`shapes/` holds the kinds of code, `themes.py` mixes them, `idioms/` writes whole kernels of the usual
sorts, and `oracle/` runs a kernel as plain host C++.
"""
