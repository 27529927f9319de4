// The problem is that of matmul, and so is the twin.
#include "../../modern/matmul/openmp.cpp"
