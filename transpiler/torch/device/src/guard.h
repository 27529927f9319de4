// Devices, streams and events. All work is done when its call returns, so these only keep track.
#pragma once

#include "../../include/unwarp/torch/selection.h"

namespace unwarp::device {

using __unwarp::kMostDevices;

// A device that exists, with its index. Without one it is the current device.
Device checked(Device device);

void install_guard(int count);

}  // namespace unwarp::device
