#include "aliases.h"

#include <ATen/NestedTensorImpl.h>
#include <ATen/SparseCsrTensorImpl.h>
#include <ATen/SparseTensorImpl.h>
#include <ATen/quantized/QTensorImpl.h>

#include "memory.h"

namespace unwarp::device {
namespace {

using at::SparseCsrTensorImpl, at::SparseTensorImpl, at::detail::make_tensor;
using at::native::NestedTensorImpl;
using c10::DispatchKey;

template <class Impl>
Impl& inside(const Tensor& tensor) {
  return *static_cast<Impl*>(tensor.unsafeGetTensorImpl());
}

bool is_compressed(const Tensor& tensor) { return tensor.key_set().has_all(c10::sparse_csr_ks); }

// The keys for a tensor of this kind on that device.
c10::DispatchKeySet keys_for(const Tensor& tensor, Device device) {
  const DispatchKey kind = tensor.is_sparse()      ? DispatchKey::Sparse
                           : is_compressed(tensor) ? DispatchKey::SparseCsr
                           : tensor.is_nested()    ? DispatchKey::NestedTensor
                           : tensor.is_quantized() ? DispatchKey::Quantized
                                                   : DispatchKey::Dense;
  const auto side = device.is_cpu() ? c10::BackendComponent::CPUBit : c10::BackendComponent::CUDABit;
  constexpr c10::DispatchKeySet kKept({DispatchKey::ZeroTensor, DispatchKey::AutogradNestedTensor});
  return c10::DispatchKeySet(c10::toRuntimePerBackendFunctionalityKey(kind, side)) | (tensor.key_set() & kKept);
}

// A caller may have forbidden changes to an argument's sizes, which an operator makes all the same.
class Changing {
 public:
  explicit Changing(const Tensor& tensor) : impl_(inside<c10::TensorImpl>(tensor)) {
    impl_.set_allow_tensor_metadata_change(true);
  }
  ~Changing() { impl_.set_allow_tensor_metadata_change(was_allowed_); }

 private:
  c10::TensorImpl& impl_;
  bool was_allowed_ = impl_.allow_tensor_metadata_change();
};

}  // namespace

Aliases::~Aliases() {
  for (const auto& [device, host] : storages_) follow(device, host);
}

Storage Aliases::on_host(const Storage& storage) {
  for (const auto& [device, host] : storages_)
    if (device.is_alias_of(storage)) return host;
  storages_.push_back({storage, host_storage(storage)});
  return storages_.back().host;
}

Storage Aliases::on_device(const Storage& storage, Device target) {
  for (const auto& [device, host] : storages_)
    if (host.is_alias_of(storage)) return follow(device, host), device;
  storages_.push_back({adopt(storage, target), storage});
  return storages_.back().device;
}

Tensor Aliases::on_host(const Tensor& tensor) {
  for (const auto& [device, host] : tensors_)
    if (device.is_same(tensor)) return host;
  Tensor host = moved(tensor, kCPU);
  tensors_.push_back({tensor, host});
  return host;
}

Tensor Aliases::on_device(const Tensor& tensor, Device target) {
  for (const auto& [device, host] : tensors_)
    if (host.is_same(tensor)) return device;
  return moved(tensor, target);
}

Storage Aliases::storage_for(const Tensor& tensor, Device device) {
  return device.is_cpu() ? on_host(tensor.storage()) : on_device(tensor.storage(), device);
}

Tensor Aliases::moved(const Tensor& tensor, Device device) {
  const c10::DispatchKeySet keys = keys_for(tensor, device);
  const caffe2::TypeMeta type = tensor.dtype();
  if (tensor.is_nested()) {
    const auto& nested = inside<NestedTensorImpl>(tensor);
    return make_tensor<NestedTensorImpl>(storage_for(tensor, device), keys, type, nested.get_nested_sizes(),
                                         nested.get_nested_strides(), nested.get_storage_offsets());
  }
  Tensor made;
  if (tensor.is_sparse() || is_compressed(tensor)) {
    const c10::DeviceGuard guard(device);
    made = tensor.is_sparse() ? make_tensor<SparseTensorImpl>(keys, type)
                              : make_tensor<SparseCsrTensorImpl>(keys, device, tensor.layout(), type);
  } else if (tensor.is_quantized()) {
    made = make_tensor<at::QTensorImpl>(storage_for(tensor, device), keys, type,
                                        inside<at::QTensorImpl>(tensor).quantizer());
  } else {
    made = make_tensor<c10::TensorImpl>(storage_for(tensor, device), keys, type);
  }
  take_parts(made, tensor);
  return made;
}

void Aliases::take_parts(const Tensor& to, const Tensor& from) {
  const Device device = to.device();
  const auto part = [&](const Tensor& tensor) {
    return device.is_cpu() ? on_host(tensor) : (update(on_device(tensor, device)), on_device(tensor, device));
  };
  if (from.is_sparse()) {
    auto &source = inside<SparseTensorImpl>(from), &target = inside<SparseTensorImpl>(to);
    target.raw_resize_(source.sparse_dim(), source.dense_dim(), source.sizes());
    target.set_indices_and_values_unsafe(part(source.indices()), part(source.values()));
    target.set_coalesced(source.coalesced());
  } else if (is_compressed(from)) {
    const auto& source = inside<SparseCsrTensorImpl>(from);
    inside<SparseCsrTensorImpl>(to).set_member_tensors(
        part(source.compressed_indices()), part(source.plain_indices()), part(source.values()), source.sizes());
  } else {
    auto& target = inside<c10::TensorImpl>(to);
    target.set_sizes_and_strides(from.sizes(), from.strides(), from.storage_offset());
    if (from.is_quantized())
      inside<at::QTensorImpl>(to).set_quantizer_(inside<at::QTensorImpl>(from).quantizer());
  }
  if (to.is_conj() != from.is_conj()) to._set_conj(from.is_conj());
  if (to.is_neg() != from.is_neg()) to._set_neg(from.is_neg());
}

void Aliases::update(const Tensor& tensor) {
  const auto pair = std::ranges::find_if(tensors_, [&](auto& each) { return each.device.is_same(tensor); });
  if (pair == tensors_.end() || tensor.is_nested()) return;
  const Tensor host = pair->host;
  const Changing changing(tensor);
  if (host.has_storage()) {
    Storage storage = on_device(host.storage(), tensor.device());
    if (!storage.is_alias_of(tensor.storage()))
      inside<c10::TensorImpl>(tensor).set_storage_keep_dtype(std::move(storage));
    // Other threads may be reading what has not changed.
    if (tensor.sizes() == host.sizes() && tensor.strides() == host.strides() &&
        tensor.storage_offset() == host.storage_offset() && tensor.is_conj() == host.is_conj() &&
        tensor.is_neg() == host.is_neg() && !tensor.is_quantized())
      return;
  }
  take_parts(tensor, host);
}

}  // namespace unwarp::device
