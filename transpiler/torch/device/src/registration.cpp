#include "registration.h"

#include <torch/library.h>

#include "aliases.h"
#include "fallback.h"
#include "generator.h"
#include "guard.h"
#include "memory.h"

namespace unwarp::device {
namespace {

using c10::DispatchKey, c10::KernelFunction, c10::OperatorHandle;

constexpr std::pair<DispatchKey, DispatchKey> kKeys[] = {
    {DispatchKey::CPU, DispatchKey::CUDA},
    {DispatchKey::SparseCPU, DispatchKey::SparseCUDA},
    {DispatchKey::SparseCsrCPU, DispatchKey::SparseCsrCUDA},
    {DispatchKey::NestedTensorCPU, DispatchKey::NestedTensorCUDA},
    {DispatchKey::QuantizedCPU, DispatchKey::QuantizedCUDA}};

// Their kernels serve dense tensors of every device, bar CUDA's. `convolution` itself is left to call
// `_convolution`, which is what torch.jit.trace records.
constexpr std::string_view kServedAnyway[] = {"aten::copy_.", "aten::_convolution.",
                                              "aten::convolution_backward.", "aten::mode.values"};
// Their kernels for the CPU only describe memory, on whichever device.
constexpr std::string_view kViews[] = {"aten::view.",   "aten::as_strided.",   "aten::_reshape_alias.",
                                       "aten::unfold.", "aten::view_as_real.", "aten::view_as_complex."};

bool is_among(std::string_view name, c10::ArrayRef<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

template <DispatchKey kKey>
void call_kernel_of(const OperatorHandle& op, Stack* stack) {
  op.callBoxedForDispatchKey(kKey, *stack);
}

void refuse(const OperatorHandle& op, Stack*) {
  TORCH_CHECK_NOT_IMPLEMENTED(false, "unwarp: ", op.operator_name(), " is not supported: it has a kernel only for GPUs");
}

// What a CUDA build's own kernel gives way to, if the CPU has none.
KernelFunction stand_in_for(const OperatorHandle& op, DispatchKey key) {
  if (key == DispatchKey::CUDA && op.hasKernelForDispatchKey(DispatchKey::CompositeExplicitAutograd))
    return KernelFunction::makeFromBoxedFunction<call_kernel_of<DispatchKey::CompositeExplicitAutograd>>();
  if (op.hasKernelForDispatchKey(DispatchKey::CompositeImplicitAutograd))
    return KernelFunction::makeFromBoxedFunction<call_kernel_of<DispatchKey::CompositeImplicitAutograd>>();
  return KernelFunction::makeFromBoxedFunction<refuse>();
}

// PyTorch warns of each kernel that replaces another.
struct Silence : c10::WarningHandler {
  void process(const c10::Warning&) override {}
  c10::WarningUtils::WarningHandlerGuard guard{this};
};

void put(const c10::OperatorName& name, DispatchKey key, KernelFunction kernel) {
  // It is never destroyed, so the registration lasts.
  new c10::RegistrationHandleRAII(
      c10::Dispatcher::singleton().registerImpl(name, key, std::move(kernel), {}, nullptr, "unwarp"));
}

void serve(std::string_view library) {
  const Silence silence;
  c10::Dispatcher& dispatcher = c10::Dispatcher::singleton();
  for (const c10::OperatorName& each : dispatcher.getAllOpNames()) {
    if (each.getNamespace() != library) continue;
    const std::optional<OperatorHandle> op = dispatcher.findSchema(each);
    if (!op) continue;
    const std::string name = each.name + "." + each.overload_name;
    for (const auto [host_key, key] : kKeys) {
      const bool is_dense = key == DispatchKey::CUDA;
      if (is_dense && is_among(name, kViews))
        put(each, key, KernelFunction::makeFromBoxedFunction<call_kernel_of<DispatchKey::CPU>>());
      else if (op->hasKernelForDispatchKey(host_key) || (is_dense && is_among(name, kServedAnyway)))
        put(each, key, served_on_host(treatment_of(name)));
      else if (op->hasKernelForDispatchKey(key)) put(each, key, stand_in_for(*op, key));
    }
  }
}

void as_host(const OperatorHandle&, Stack* stack) { stack->back() = Aliases().on_host(stack->back().toTensor()); }

void as_device(const OperatorHandle&, Stack* stack) {
  const Device device = checked(torch::jit::pop(*stack).toDevice());
  stack->back() = Aliases().on_device(stack->back().toTensor(), device);
}

void follow_host(const OperatorHandle&, Stack* stack) {
  const IValue host = torch::jit::pop(*stack), tensor = torch::jit::pop(*stack);
  follow(tensor.toTensor().storage(), host.toTensor().storage());
}

void give_generator(const OperatorHandle&, Stack* stack) { stack->back() = default_generator(stack->back().toInt()); }

void do_nothing(const OperatorHandle& op, Stack* stack) { torch::jit::drop(*stack, op.schema().arguments().size()); }

}  // namespace

void register_operators() {
  for (const char* library : {"aten", "c10d", "quantized"}) serve(library);
  const Silence silence;
  put({"aten::record_stream", ""}, DispatchKey::CUDA, KernelFunction::makeFromBoxedFunction<do_nothing>());

  using torch::CppFunction;
  auto& ours = *new torch::Library(torch::Library::FRAGMENT, "unwarp", {}, __FILE__, __LINE__);
  ours.def("as_host(Tensor tensor) -> Tensor", CppFunction::makeFromBoxedFunction<as_host>());
  ours.def("as_device(Tensor host, Device device) -> Tensor", CppFunction::makeFromBoxedFunction<as_device>());
  ours.def("default_generator(int index) -> Generator", CppFunction::makeFromBoxedFunction<give_generator>());
  ours.def("follow(Tensor tensor, Tensor host) -> ()", CppFunction::makeFromBoxedFunction<follow_host>());
}

// For a library of operators that has been loaded since.
UNWARP_EXPORT void unwarp_torch_serve(const char* library) { serve(library); }

}  // namespace unwarp::device
