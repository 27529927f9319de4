#include "fallback.h"

#include <ATen/core/op_registration/adaption.h>

#include "aliases.h"
#include "generator.h"
#include "guard.h"
#include "memory.h"
#include "timings.h"

namespace unwarp::device {
namespace {

using c10::DispatchKeySet, c10::OperatorHandle;
using Change = c10::function_ref<Tensor(const Tensor&)>;

// Replaces the tensors in a value. A list is the caller's, and so is made anew.
void change_tensors(IValue& value, Change change) {
  if (value.isTensor()) {
    if (value.toTensor().defined()) value = change(value.toTensor());
  } else if (value.isList() && !value.isIntList()) {
    c10::impl::GenericList list = value.toList().copy();
    for (size_t i = 0; i < list.size(); ++i) {
      IValue element = list.extract(i);
      change_tensors(element, change);
      list.set(i, std::move(element));
    }
    value = std::move(list);
  }
}

bool is_narrow(ScalarType type) { return is_half(type) || type == at::kComplexHalf; }
ScalarType widened(ScalarType type) { return type == at::kComplexHalf ? at::kComplexFloat : at::kFloat; }

class Served final : public c10::OperatorKernel {
 public:
  explicit Served(Treatment treatment) : treatment_(std::move(treatment)) {}

  void operator()(const OperatorHandle& op, DispatchKeySet keys, Stack* stack) {
    std::call_once(has_read_schema_, [&] { read_schema(op); });
    Timing timing(op);
    const Pooling pooling;
    const c10::impl::ExcludeDispatchKeyGuard without_autocast(c10::autocast_dispatch_keyset);
    const size_t first = stack->size() - parameters_.size();
    const Device device = device_of(op, stack->data() + first);

    Aliases aliases;
    c10::SmallVector<Tensor, 2> written;
    std::optional<ScalarType> narrow;
    for (size_t i = 0; i < parameters_.size(); ++i) {
      IValue& argument = (*stack)[first + i];
      if (parameters_[i].is_generator) {
        argument = host_generator(argument.isNone() ? default_generator(device.index()) : argument.toGenerator());
      } else if (argument.isDevice()) {
        if (argument.toDevice().is_cuda()) argument = Device(kCPU);
      } else if (argument.isStorage()) {
        if (argument.toStorage().device().is_cuda()) argument = aliases.on_host(argument.toStorage());
      } else {
        change_tensors(argument, [&](const Tensor& tensor) {
          if (parameters_[i].is_written) written.push_back(tensor);
          if (is_narrow(tensor.scalar_type())) narrow = c10::toRealValueType(tensor.scalar_type());
          return tensor.is_cuda() ? aliases.on_host(tensor) : tensor;
        });
      }
    }

    const auto result_type = treatment_.adapt ? treatment_.adapt(stack->data() + first) : std::nullopt;
    std::optional<Lending> lending;
    if (draws_without_generator_) lending.emplace(device.index());
    keys = keys.remove_backend(c10::BackendComponent::CUDABit) | DispatchKeySet(c10::BackendComponent::CPUBit);
    timing.place = narrow ? run_narrow(op, keys, *stack, *narrow) : run(op, keys, *stack);
    if (result_type) stack->back() = stack->back().toTensor().to(*result_type);

    for (const Tensor& tensor : written) aliases.update(tensor);
    const bool stays_on_host = !device.is_cuda() || treatment_.sides == Sides::kHostResults;
    for (size_t i = first; i < stack->size() && !stays_on_host; ++i)
      change_tensors((*stack)[i], [&](const Tensor& tensor) {
        return tensor.is_cpu() ? aliases.on_device(tensor, device) : tensor;
      });
  }

 private:
  struct Parameter {
    bool is_written, is_generator, may_be_on_host, is_type;
  };

  void read_schema(const OperatorHandle& op) {
    draws_without_generator_ = op.hasTag(at::Tag::nondeterministic_seeded);
    for (const c10::Argument& argument : op.schema().arguments()) {
      const std::string type = argument.real_type()->str();
      // Batch norm's schema does not say that it updates its running statistics.
      const bool is_written =
          (argument.alias_info() && argument.alias_info()->isWrite()) || argument.name().starts_with("running_");
      parameters_.push_back({is_written, type.starts_with("Generator"), type == "Tensor?[]",
                             type.starts_with("ScalarType")});
      draws_without_generator_ &= !parameters_.back().is_generator;
    }
  }

  // Where the results go. It raises PyTorch's error if the arguments are on several sides.
  Device device_of(const OperatorHandle& op, const IValue* arguments) const {
    std::optional<Device> device;
    for (size_t i = 0; i < parameters_.size(); ++i) {
      if (arguments[i].isDevice()) {
        const Device named = arguments[i].toDevice();
        return named.is_cuda() ? checked(named) : named;
      }
      visit_tensors(arguments[i], [&](const Tensor& tensor) {
        if (!device && (tensor.is_cuda() || (treatment_.sides != Sides::kSame && parameters_[i].is_written)))
          device = tensor.device();
      });
    }
    if (!device) return checked(kCUDA);
    for (size_t i = 0; i < parameters_.size() && treatment_.sides == Sides::kSame; ++i) {
      visit_tensors(arguments[i], [&](const Tensor& tensor) {
        const bool is_number = !tensor.dim() && !parameters_[i].is_written;
        if (tensor.device() == *device || (tensor.is_cpu() && (is_number || parameters_[i].may_be_on_host))) return;
        c10::impl::common_device_check_failure(*device, tensor, op.schema().name().c_str(),
                                               op.schema().arguments()[i].name().c_str());
      });
    }
    return *device;
  }

  Place run(const OperatorHandle& op, DispatchKeySet keys, Stack& stack) const {
    const bool is_dense = keys.highestFunctionalityKey() == c10::DispatchKey::Dense;
    if (treatment_.own && is_dense) {
      const auto arguments = torch::jit::last(stack, parameters_.size());
      if (std::optional<Stack> results = treatment_.own(arguments)) {
        torch::jit::drop(stack, parameters_.size());
        std::ranges::move(*results, std::back_inserter(stack));
        return Place::kLibrary;
      }
    }
    op.redispatchBoxed(keys, &stack);
    return Place::kPyTorch;
  }

  Place run_narrow(const OperatorHandle& op, DispatchKeySet keys, Stack& stack, ScalarType narrow) const {
    if (treatment_.widens && treatment_.widens(torch::jit::last(stack, parameters_.size())))
      return run_widened(op, keys, stack, narrow);
    Stack arguments = stack;
    try {
      return run(op, keys, stack);
    } catch (const c10::NotImplementedError& error) {
      const std::string_view text = error.what_without_backtrace();
      if (text.find("Half'") == text.npos && text.find("BFloat16'") == text.npos) throw;
    }
    stack = std::move(arguments);
    return run_widened(op, keys, stack, narrow);
  }

  Place run_widened(const OperatorHandle& op, DispatchKeySet keys, Stack& stack, ScalarType narrow) const {
    const size_t first = stack.size() - parameters_.size();
    c10::SmallVector<ScalarType, 3> result_types;
    for (const int index : treatment_.typed_as) {
      result_types.push_back(at::kFloat);
      if (index != kWide)
        visit_tensors(stack[first + index], [&](const Tensor& each) { result_types.back() = each.scalar_type(); });
    }
    std::vector<std::pair<Tensor, Tensor>> written;
    bool names_wide_type = false;
    for (size_t i = 0; i < parameters_.size(); ++i) {
      IValue& argument = stack[first + i];
      if (parameters_[i].is_type && !argument.isNone()) {
        if (is_narrow(argument.toScalarType())) argument = widened(argument.toScalarType());
        else names_wide_type = true;
      }
      change_tensors(argument, [&](const Tensor& tensor) {
        Tensor wide = is_narrow(tensor.scalar_type()) ? tensor.to(widened(tensor.scalar_type())) : tensor;
        if (parameters_[i].is_written) written.emplace_back(tensor, wide);
        return wide;
      });
    }
    const Place place = run(op, keys, stack);
    for (const auto& [tensor, wide] : written) {
      if (tensor.sizes() != wide.sizes()) tensor.resize_(wide.sizes());
      tensor.copy_(wide);
    }
    for (size_t i = first; i < stack.size(); ++i) {
      change_tensors(stack[i], [&](const Tensor& result) {
        for (const auto& [tensor, wide] : written)
          if (wide.is_same(result)) return tensor;
        if (!result_types.empty()) return result.to(result_types[i - first]);
        if (names_wide_type) return result;
        if (result.scalar_type() == at::kComplexFloat && narrow == at::kHalf) return result.to(at::kComplexHalf);
        return result.scalar_type() == at::kFloat ? result.to(narrow) : result;
      });
    }
    return place;
  }

  Treatment treatment_;
  // Schemas are read at the first call, so that start-up does not pay for all of them.
  std::once_flag has_read_schema_;
  std::vector<Parameter> parameters_;
  bool draws_without_generator_;
};

}  // namespace

void visit_tensors(const IValue& value, c10::function_ref<void(const Tensor&)> visit) {
  if (value.isTensor()) {
    if (value.toTensor().defined()) visit(value.toTensor());
  } else if (value.isList() && !value.isIntList()) {
    for (const IValue& element : value.toListRef()) visit_tensors(element, visit);
  }
}

c10::KernelFunction served_on_host(Treatment treatment) {
  return c10::KernelFunction::makeFromBoxedKernel(
      c10::BoxedKernel::makeFromFunctor(std::make_unique<Served>(std::move(treatment))));
}

}  // namespace unwarp::device
