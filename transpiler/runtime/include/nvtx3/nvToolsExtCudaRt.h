// Another name for nvToolsExtCudaRt.h.
#pragma once

#include "../nvToolsExtCudaRt.h"
