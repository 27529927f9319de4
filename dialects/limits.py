"""The device, as the compiler, the loader and the runtime all describe it.

It has the limits of compute capability 7.5, with more shared memory to opt in to. The runtime is compiled
with these as macros.
"""

WARP_SIZE = 32
MAX_THREADS = 1024
MAX_BLOCK = (1024, 1024, 64)
MAX_GRID = (2**31 - 1, 65535, 65535)
SHARED_BYTES = 48 << 10
MAX_SHARED_BYTES = 227 << 10
"""For a kernel that opts in."""
CONSTANT_BYTES = 64 << 10
LOCAL_BYTES = 512 << 10
PARAMETER_BYTES = 32764
