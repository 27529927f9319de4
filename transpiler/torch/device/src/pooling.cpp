// Max pooling of contiguous images. PyTorch's kernel takes those one element at a time.
#include "operators.h"

namespace unwarp::device {

Results max_pool(Arguments given) {
  const Tensor& x = given[0].toTensor();
  if (!is_plain(x, at::kFloat) || x.dim() != 4 || !is_in_planes(x) || x.size(2) * x.size(3) >> 29) return {};
  const auto kernel = pair_of(given[1], 2, 1), padding = pair_of(given[3], 2, 0), dilation = pair_of(given[4], 2, 1);
  const auto stride = given[2].toListRef().empty() ? kernel : pair_of(given[2], 2, 1);
  if (!kernel || !stride || !padding || dilation != std::array<int64_t, 2>{1, 1}) return {};
  std::array<int64_t, 4> sizes = {x.size(0), x.size(1)};
  for (int axis : {0, 1}) {
    const int64_t step = (*stride)[axis], before = x.size(2 + axis) + (*padding)[axis];
    const int64_t room = before + (*padding)[axis] - (*kernel)[axis];
    if (room < 0 || (*padding)[axis] > (*kernel)[axis] / 2) return {};
    // With `ceil_mode` a last window may overhang, if it starts inside the image.
    const bool overhangs = given[5].toBool() && room % step && (room / step + 1) * step < before;
    sizes[2 + axis] = room / step + 1 + overhangs;
  }
  const Library* library = library_for(x.numel());
  if (!library) return {};

  const unwarp_pool pool = {UNWARP_POOL_MAX, sizes[0],     x.size(2),     x.size(3),    sizes[1],
                            sizes[2],        sizes[3],     (*kernel)[0],  (*kernel)[1], (*stride)[0],
                            (*stride)[1],    (*padding)[0], (*padding)[1]};
  const Tensor y = new_on_host(sizes), positions = new_on_host(sizes, at::kLong);
  library->check(library->max_pool_planes(&pool, x.const_data_ptr<float>(), y.mutable_data_ptr<float>(),
                                          positions.mutable_data_ptr<int64_t>()));
  return Stack{y, positions};
}

}  // namespace unwarp::device
