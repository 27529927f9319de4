#pragma once

#include <cccl/headers/include/thrust/extrema.h>

#include <unwarp/thrust/implied.h>
