#pragma once

#include <cccl/headers/include/thrust/device_vector.h>

#include <thrust/host_vector.h>
#include <unwarp/thrust/implied.h>
