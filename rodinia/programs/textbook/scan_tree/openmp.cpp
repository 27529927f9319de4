// The problem is that of scan, and so is the twin.
#include "../../modern/scan/openmp.cpp"
