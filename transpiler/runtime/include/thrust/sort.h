#pragma once

#include <cccl/headers/include/thrust/sort.h>

#include <unwarp/thrust/implied.h>
