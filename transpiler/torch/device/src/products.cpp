// mm, bmm, addmm and baddbmm. Half types are summed in float32 and rounded once, as on a GPU.
#include <ATen/ExpandUtils.h>

#include "operators.h"

namespace unwarp::device {
namespace {

// alpha * a @ b + beta * addend, where the addend may be absent.
Results multiply(int64_t rank, const Tensor& a, const Tensor& b, const Tensor& addend, double alpha, double beta) {
  const ScalarType type = a.scalar_type();
  if ((type != at::kFloat && !is_half(type)) || !is_plain(a, type) || !is_plain(b, type)) return {};
  if (a.dim() != rank || b.dim() != rank || a.size(-1) != b.size(-2)) return {};
  if (rank == 3 && a.size(0) != b.size(0)) return {};
  const int64_t batch = rank == 3 ? a.size(0) : 1, m = a.size(-2), n = b.size(-1), k = a.size(-1);
  const int64_t all_sizes[] = {batch, m, n};
  const at::IntArrayRef sizes = at::IntArrayRef(all_sizes).slice(3 - rank);
  if (addend.defined() && !(is_plain(addend, type) && at::is_expandable_to(addend.sizes(), sizes))) return {};
  const Library* library = library_for(double(batch) * m * n * k);
  if (!library) return {};

  Tensor c = new_on_host(sizes), bias;
  if (beta == 1 && addend.dim() == 1 && addend.size(0) == n) bias = addend.to(at::kFloat).contiguous(), beta = 0;
  if (beta) c.copy_(addend);
  const unwarp_gemm_arguments arguments = {type == at::kFloat  ? UNWARP_F32
                                           : type == at::kHalf ? UNWARP_F16
                                                               : UNWARP_BF16,
                                           batch, m, n, k, matrix_of(a), matrix_of(b), nullptr, matrix_of(c),
                                           alpha, beta, {bias.defined() ? bias.const_data_ptr() : nullptr}};
  library->check(library->gemm(&arguments, nullptr));
  return Stack{type == at::kFloat ? c : c.to(type)};
}

Results multiply_and_add(int64_t rank, Arguments given) {
  const at::Scalar beta = given[3].toScalar(), alpha = given[4].toScalar();
  if (beta.isComplex() || alpha.isComplex()) return {};
  return multiply(rank, given[1].toTensor(), given[2].toTensor(), given[0].toTensor(), alpha.toDouble(),
                  beta.toDouble());
}

}  // namespace

Results mm(Arguments given) { return multiply(2, given[0].toTensor(), given[1].toTensor(), {}, 1, 0); }
Results bmm(Arguments given) { return multiply(3, given[0].toTensor(), given[1].toTensor(), {}, 1, 0); }
Results addmm(Arguments given) { return multiply_and_add(2, given); }
Results baddbmm(Arguments given) { return multiply_and_add(3, given); }

}  // namespace unwarp::device
