"""Takes vector code to OpenMP, and to what LLVM defines."""
