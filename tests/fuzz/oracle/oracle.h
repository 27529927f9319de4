// Makes a generated program plain host C++, in which nothing of unwarp takes part:
//
//   g++ -O0 -w -ffp-contract=off -include tests/fuzz/oracle/oracle.h -x c++ seed12.cu
//
// It follows the CUDA programming guide and the PTX manual, and ends the program where a kernel breaks their rules.
// With BACKWARDS set, threads and blocks run in the opposite order and undefined values change. A kernel whose
// result a GPU defines gives the same one both ways.
#pragma once
#define ORACLE

#include <fenv.h>
#include <math.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <ucontext.h>

#include <functional>
#include <type_traits>

#define __global__
#define __device__
#define __forceinline__ inline
#define __noinline__
#define __shared__ static
#define __align__(bytes) __attribute__((aligned(bytes)))

#include "arithmetic.h"
#include "threads.h"

#include "memory.h"
#include "warps.h"
