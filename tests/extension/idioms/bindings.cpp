#include <torch/extension.h>

#include "kernels.h"

using torch::Tensor;
using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

struct Softplus : torch::autograd::Function<Softplus> {
  static Tensor forward(AutogradContext* context, const Tensor& x) {
    context->save_for_backward({x});
    return ::softplus(x);
  }
  static variable_list backward(AutogradContext* context, variable_list grads) {
    return {::softplus_backward(grads[0].contiguous(), context->get_saved_variables()[0])};
  }
};

TORCH_LIBRARY(idioms, m) {
  m.def("softplus(Tensor x) -> Tensor");
  m.def("differentiable(Tensor x) -> Tensor");
  m.def("row_sums(Tensor x) -> Tensor");
  m.impl("row_sums", torch::kCUDA, &row_sums);
}

TORCH_LIBRARY_IMPL(idioms, CPU, m) {
  m.impl("softplus", [](const Tensor& x) { return torch::zeros_like(x); });
}

TORCH_LIBRARY_IMPL(idioms, AutogradCUDA, m) {
  m.impl("differentiable", [](const Tensor& x) { return Softplus::apply(x); });
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("softplus", ::softplus);
  m.def("scatter_add", ::scatter_add, py::call_guard<py::gil_scoped_release>());
  m.def("rotate", ::rotate);
  m.def("count_up", count_up);
  m.def("hand_over", hand_over);
  m.def("polynomial", polynomial);
  m.def("check_context", check_context);
  m.def("philox_seed", philox_seed);
  m.def("device_and_stream", device_and_stream);
  m.attr("greeting") = GREETING;
  m.attr("has_cuda") = torch::cuda::is_available();
}
