// The problem is that of reduce_tree, and so is the twin.
#include "../../modern/reduce_tree/openmp.cpp"
