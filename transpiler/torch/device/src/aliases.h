// Shows the device's tensors to the CPU's kernels, and their results to the device, without copying.
#pragma once

namespace unwarp::device {

// For one call. Tensors that share a storage on one side do so on the other.
class Aliases {
 public:
  // The device's storages follow whatever the call has resized, even if it has failed.
  ~Aliases();

  Tensor on_host(const Tensor& tensor);
  Storage on_host(const Storage& storage);

  // The alias of an argument gives that argument.
  Tensor on_device(const Tensor& host, Device device);

  // Gives an argument the sizes and the memory that the call has left its alias with.
  void update(const Tensor& tensor);

 private:
  Storage on_device(const Storage& host, Device device);
  Tensor moved(const Tensor& tensor, Device device);
  void take_parts(const Tensor& to, const Tensor& from);
  Storage storage_for(const Tensor& tensor, Device device);

  template <class T>
  struct Pair {
    T device, host;
  };
  c10::SmallVector<Pair<Storage>, 6> storages_;
  c10::SmallVector<Pair<Tensor>, 6> tensors_;
};

}  // namespace unwarp::device
