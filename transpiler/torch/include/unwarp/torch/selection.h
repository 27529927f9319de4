// A thread's current device and streams, which PyTorch's `cuda` device shares with extensions.
#pragma once

#include <cstdint>

namespace __unwarp {

constexpr int kMostDevices = 64;

struct Selection {
  int8_t device;
  int64_t streams[kMostDevices];

  // PyTorch's streams have odd numbers, which tells them from the runtime's handles.
  int64_t new_stream() { return int64_t(this) + 2 * streams_made++ + 1; }
  int64_t streams_made;
};

}  // namespace __unwarp

// Both are null in a process without the device.
extern "C" {
__attribute__((weak, visibility("default"))) __unwarp::Selection* unwarp_torch_selection();
__attribute__((weak, visibility("default"))) int unwarp_torch_device_count();
}
