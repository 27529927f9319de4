#pragma once

#include <cccl/headers/include/thrust/partition.h>

#include <thrust/remove.h>
#include <thrust/sort.h>
#include <unwarp/thrust/implied.h>
