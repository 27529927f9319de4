// The operator library, for programs that unwarp builds or that use `unwarp home`.
/* By way of a directory, since `unwarp home` links to this file from elsewhere. */
#include "unwarp/../../../ops/include/unwarp_ops.h"
