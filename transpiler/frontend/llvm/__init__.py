"""LLVM IR as Python objects, through the C interface of the LLVM library."""
