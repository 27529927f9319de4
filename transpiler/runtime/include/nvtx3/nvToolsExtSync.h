// Another name for nvToolsExtSync.h.
#pragma once

#include "../nvToolsExtSync.h"
