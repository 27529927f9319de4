// The CPU's fused attention and its gradient, with the strides of PyTorch's kernels.
#include <ATen/ExpandUtils.h>

#include "operators.h"

namespace unwarp::device {
namespace {

unwarp_heads heads_of(const Tensor& x) {
  if (!x.defined()) return {};
  return {const_cast<float*>(x.const_data_ptr<float>()), x.stride(0), x.stride(1), x.stride(2)};
}

Tensor with_contiguous_rows(const Tensor& x) { return x.stride(-1) == 1 ? x : x.contiguous(); }

Tensor heads_inside_tokens(const Tensor& like) {
  return new_on_host({like.size(0), like.size(2), like.size(1), like.size(3)}).transpose(1, 2);
}

struct Attention {
  const Library* library;
  unwarp_attention described;
  Tensor mask;

  // The settings are the dropout, whether it is causal, the mask and the scale.
  static std::optional<Attention> of(Arguments qkv, Arguments settings) {
    const Tensor &q = qkv[0].toTensor(), &k = qkv[1].toTensor(), &v = qkv[2].toTensor();
    for (const Tensor* x : {&q, &k, &v})
      if (!is_plain(*x, at::kFloat) || x->dim() != 4 || x->stride(3) != 1) return {};
    const int64_t batch = q.size(0), heads = q.size(1), queries = q.size(2), keys = k.size(2), features = q.size(3);
    if (k.sizes() != v.sizes() || k.size(0) != batch || k.size(3) != features || heads % k.size(1)) return {};
    const Library* library = settings[0].toDouble() ? nullptr : library_for(double(q.numel()) * keys);
    if (!library) return {};
    Tensor mask = settings[2].isNone() ? Tensor() : settings[2].toTensor();
    if (mask.defined()) {
      if (!is_plain(mask, at::kFloat) || !mask.dim() || mask.size(-1) != keys) return {};
      if (!at::is_expandable_to(mask.sizes(), {batch, heads, queries, keys})) return {};
      mask = with_contiguous_rows(mask).expand({batch, heads, queries, keys});
    }
    const float scale = settings[3].isNone() ? 1 / std::sqrt(double(features)) : settings[3].toDouble();
    return Attention{library,
                     {batch, heads, k.size(1), queries, keys, features, heads_of(q), heads_of(k), heads_of(v),
                      heads_of(mask), scale, settings[1].toBool()},
                     mask};
  }
};

}  // namespace

Results attention(Arguments given) {
  const auto call = Attention::of(given, given.slice(3));
  if (!call) return {};
  const Tensor& q = given[0].toTensor();
  const Tensor result = at::detail::empty_strided_cpu(q.sizes(), at::infer_dense_strides(q.sizes(), q.strides()), at::kFloat);
  if (result.stride(3) != 1) return {};
  const Tensor logarithms = new_on_host({q.size(0), q.size(2), q.size(1)}).transpose(1, 2);
  const unwarp_heads outputs[] = {heads_of(result), heads_of(logarithms)};
  call->library->check(call->library->attention_forward(&call->described, outputs, outputs + 1));
  return Stack{result, logarithms};
}

Results attention_backward(Arguments given) {
  const auto call = Attention::of(given.slice(1), given.slice(6));
  const Tensor &upstream = given[0].toTensor(), &q = given[1].toTensor(), &k = given[2].toTensor();
  if (!call || !is_plain(upstream, at::kFloat) || upstream.sizes() != q.sizes()) return {};
  const Tensor all[] = {with_contiguous_rows(upstream), heads_inside_tokens(q), heads_inside_tokens(k), heads_inside_tokens(k)};
  const unwarp_heads heads[] = {heads_of(all[0]), heads_of(all[1]), heads_of(all[2]), heads_of(all[3])};
  call->library->check(call->library->attention_backward(&call->described, heads, heads + 1, heads + 2, heads + 3));
  return Stack{all[1], all[2], all[3]};
}

}  // namespace unwarp::device
