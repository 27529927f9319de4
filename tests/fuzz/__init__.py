"""Seeded random kernels whose results a GPU defines, on which both of our builds must agree with an oracle.

`shapes/` holds the kinds of code, `themes.py` mixes them, and `oracle/` runs a kernel as plain host C++.
"""
