// Another name for cuda_awbarrier_primitives.h.
#pragma once

#include "cuda_awbarrier_primitives.h"
