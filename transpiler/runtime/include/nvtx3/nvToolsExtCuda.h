// Another name for nvToolsExtCuda.h.
#pragma once

#include "../nvToolsExtCuda.h"
