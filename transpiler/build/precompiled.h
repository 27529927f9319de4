// The main file of a precompiled header.
#include __UNWARP_PRECOMPILED_HEADER
