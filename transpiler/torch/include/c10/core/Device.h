#pragma once
#include_next <c10/core/Device.h>

extern "C" int32_t torch_parse_device_string(const char* text, uint32_t* type, int32_t* index);

namespace c10 {

// PyTorch's own would store the GPU.
inline Device::Device(const std::string& text) : Device(DeviceType::CPU) {
  uint32_t type;
  int32_t index;
  TORCH_CHECK(!torch_parse_device_string(text.c_str(), &type, &index), "Invalid device string: '", text, "'");
  *this = Device(DeviceType(type), DeviceIndex(index));
}

// Converted to a device, either side would equal the stand-in.
inline bool operator==(const Device& device, DeviceType type) {
  return __unwarp::is_stand_in(type) ? device.type() == type : device == Device(type);
}
inline bool operator!=(const Device& device, DeviceType type) { return !(device == type); }

}  // namespace c10
