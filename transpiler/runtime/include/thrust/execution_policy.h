#pragma once

#include <cccl/headers/include/thrust/execution_policy.h>

#include <unwarp/thrust/implied.h>
