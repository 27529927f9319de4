"""Whole kernels of the kinds that the compiler has a lever for, one family a file, in many spellings.

An idiom takes a `Sketch`, declares its sizes and buffers there, and gives the finished kernel. Some launches
pass buffers that overlap, and some indices wrap, so that a lever's run-time tests fail too.
"""
