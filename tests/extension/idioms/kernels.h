#pragma once

#include <torch/types.h>

torch::Tensor softplus(const torch::Tensor& x);
torch::Tensor softplus_backward(const torch::Tensor& grad, const torch::Tensor& x);
torch::Tensor row_sums(const torch::Tensor& x);
torch::Tensor scatter_add(const torch::Tensor& values, const torch::Tensor& index, int64_t size);
torch::Tensor rotate(const torch::Tensor& z);
torch::Tensor count_up(int64_t blocks, int64_t threads, int64_t limit);
torch::Tensor hand_over();
torch::Tensor polynomial(const torch::Tensor& x, std::vector<float> coefficients);
void check_context(const torch::Tensor& x);
uint64_t philox_seed(std::optional<at::Generator> given);
std::pair<int64_t, int64_t> device_and_stream();
