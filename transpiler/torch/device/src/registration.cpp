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

// A GPU's softmax takes float16 to float32, and its gradient goes back.
std::optional<ScalarType> adapt_softmax(IValue* given) {
  if (given[2].toBool()) given[0] = given[0].toTensor().to(at::kFloat), given[2] = false;
  return {};
}

std::optional<ScalarType> adapt_softmax_backward(IValue* given) {
  return std::exchange(given[3], given[0].toTensor().scalar_type()).toScalarType();
}

// The kernel keeps what its gradient needs only if an operand requires one, which an alias never does.
std::optional<ScalarType> adapt_sparse_reduction(IValue* given) {
  const Tensor& dense = given[1].toTensor();
  if (c10::GradMode::is_enabled() && dense.is_floating_point() && !dense.is_inference()) dense.set_requires_grad(true);
  return {};
}

struct Special {
  std::vector<std::string_view> names;  // Each with a dot, and then its overload.
  Treatment treatment;
};

const Special kSpecials[] = {
    {{"aten::mm."}, {.own = mm}},
    {{"aten::bmm."}, {.own = bmm}},
    {{"aten::addmm."}, {.own = addmm}},
    {{"aten::baddbmm."}, {.own = baddbmm}},
    {{"aten::convolution.", "aten::_convolution."}, {.halves = Halves::kWidened, .own = convolution}},
    {{"aten::convolution_backward."}, {.halves = Halves::kWidened, .own = convolution_backward}},
    {{"aten::mm.out", "aten::bmm.out", "aten::addmm.out", "aten::addmm_.", "aten::baddbmm.out", "aten::baddbmm_.",
      "aten::addbmm.", "aten::addbmm.out", "aten::addbmm_.", "aten::_addmm_activation.", "aten::_fft_r2c.",
      "aten::_fft_r2c.out", "aten::_fft_c2r.", "aten::_fft_c2r.out", "aten::_fft_c2c.", "aten::_fft_c2c.out"},
     {.halves = Halves::kWidened}},
    {{"aten::_scaled_dot_product_flash_attention_for_cpu."},
     {.halves = Halves::kWidenedAttention, .own = attention}},
    {{"aten::_scaled_dot_product_flash_attention_for_cpu_backward."},
     {.halves = Halves::kWidenedAttention, .own = attention_backward}},
    {{"aten::native_batch_norm."}, {.own = batch_norm}},
    {{"aten::_softmax.", "aten::_log_softmax."}, {.adapt = adapt_softmax}},
    {{"aten::_softmax_backward_data.", "aten::_log_softmax_backward_data."}, {.adapt = adapt_softmax_backward}},
    {{"aten::_sparse_mm_reduce_impl."}, {.adapt = adapt_sparse_reduction}},
    {{"aten::copy_.", "aten::copy_sparse_to_sparse_.", "aten::_to_copy.", "aten::is_set_to.",
      "aten::resize_as_sparse_.", "aten::_ctc_loss.Tensor", "aten::_ctc_loss_backward.Tensor",
      "aten::_nested_from_padded.", "aten::_nested_view_from_buffer."},
     {.sides = Sides::kAny}},
    {{"aten::_nested_tensor_size.", "aten::_nested_tensor_strides.", "aten::_nested_tensor_storage_offsets."},
     {.sides = Sides::kHostResults}},
};

// Their kernels serve dense tensors of every device, bar CUDA's.
constexpr std::string_view kServedAnyway[] = {"aten::copy_.", "aten::convolution.", "aten::_convolution.",
                                              "aten::convolution_backward.", "aten::mode.values"};
// Their kernels for the CPU only describe memory, on whichever device.
constexpr std::string_view kViews[] = {"aten::view.",   "aten::as_strided.",   "aten::_reshape_alias.",
                                       "aten::unfold.", "aten::view_as_real.", "aten::view_as_complex."};

bool is_among(std::string_view name, c10::ArrayRef<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

Treatment treatment_of(std::string_view name) {
  for (const Special& special : kSpecials)
    if (is_among(name, special.names)) return special.treatment;
  return {.sides = name.starts_with("c10d::") ? Sides::kAny : Sides::kSame};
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
