// Lanes and warps that meet although they come from different places.
#include "check.h"

__global__ void one_branch_after_another(const int* in, int* out) {
  int t = threadIdx.x;
  if (in[t] % 2) out[t] = __shfl_xor_sync(~0u, in[t], 1);
  if (in[t + 32] % 2 == 0) out[t] = __shfl_xor_sync(~0u, in[t], 1);
}

__global__ void in_and_after_a_loop(const int* in, int* out) {
  int t = threadIdx.x, rounds = 0, total = 0;
  for (; rounds < 1 + in[t] % 2; rounds++) total += __popc(__ballot_sync(~0u, true));
  for (; rounds < 2; rounds++) total += __popc(__ballot_sync(~0u, true));
  out[t] = total == 64 ? t ^ 1 : -1;
}

__global__ void at_syncwarp(const int* in, int* out) {
  __shared__ int mailbox[32];
  int t = threadIdx.x;
  if (t % 2) {
    mailbox[t] = in[t];
    __syncwarp();
    out[t] = mailbox[t - 1];
  } else {
    mailbox[t] = in[t];
    __syncwarp();
    out[t] = mailbox[t + 1];
  }
}

// Each warp has a role, and each role a barrier of its own.
__global__ void roles_in_sequence(const int* in, int* out) {
  __shared__ int mailbox[32];
  int t = threadIdx.x;
  if (t < 32) {
    __syncthreads();
    out[t] = mailbox[t ^ 1];
  }
  if (t / 32 == 1) {
    mailbox[t - 32] = in[t - 32];
    __syncthreads();
  }
}

int main() {
  int *in = managed<int>(64), *out = managed<int>(4 * 32);
  for (int i = 0; i < 64; i++) in[i] = i;
  one_branch_after_another<<<1, 32>>>(in, out);
  in_and_after_a_loop<<<1, 32>>>(in, out + 32);
  at_syncwarp<<<1, 32>>>(in, out + 64);
  roles_in_sequence<<<1, 64>>>(in, out + 96);
  finish();
  for (int i = 0; i < 4 * 32; i++) expect("out", i, out[i], i % 32 ^ 1);
  return pass();
}
