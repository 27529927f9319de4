// The runtime API includes this.
#pragma once

#include "cuda_runtime.h"
