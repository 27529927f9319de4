"""The kinds of code that a kernel is made of, one family a file. `themes.py` says how often each comes up.

A shape takes the builder and a scope, and returns statements, or none where it cannot stand. Whatever they
compute ends up in `h` or in the arena. They name each access to memory that the block's threads share, so
that `races.py` can place the barriers. They are both CUDA and, with `oracle/`, defined C++.
"""
