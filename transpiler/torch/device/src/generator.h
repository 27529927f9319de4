// The device's random numbers, which the CPU's generator makes.
//
// Two generators of one kind and one seed would give the host and the device the same numbers. So a device's
// default generator draws from the host's whenever it is put in the state that the host's is in, as by
// torch.manual_seed. A seed then gives the numbers of plain PyTorch. In any other state it goes its own way.
#pragma once

namespace unwarp::device {

const at::Generator& default_generator(DeviceIndex index);
at::Generator new_generator(DeviceIndex index);

// What a CPU's kernel is to draw from, for a device's generator.
at::Generator host_generator(const at::Generator& generator);

// While one lives, the host's default generator gives a device's numbers: for kernels that take no generator.
class Lending {
 public:
  explicit Lending(DeviceIndex index);
  ~Lending();

 private:
  DeviceIndex index_;
};

}  // namespace unwarp::device
