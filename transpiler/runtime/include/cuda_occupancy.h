// Thrust 1 includes this, and uses nothing from it. Its calculator is absent: cuda_runtime.h has the
// occupancy calls.
#pragma once
