"""`unwarp jit`: what a program that was built with `--jit` starts at a kernel's first launch.

Standard input has a line with the kernel's mangled name and its block shape, and then the file's `jit_code`.
An image of that one kernel goes to standard output.
"""

import sys

from unwarp import jit_code
from unwarp.build import images
from unwarp.build.cache import open_cache


def main() -> int:
    name, x, y, z = sys.stdin.buffer.readline().decode().split()
    (options, bitcode), cache = jit_code.unpack(sys.stdin.buffer.read()), open_cache()
    image = images.of_kernel(bitcode, name, (int(x), int(y), int(z)), options, cache)
    sys.stderr.write(image.messages)
    sys.stdout.buffer.write(image.file.read_bytes())
    cache.trim_if_due()
    return 0
