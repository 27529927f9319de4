// Attention, as products and a softmax over a block of queries, whose scores stay in the cache.
//
// The backward pass works the weights out again. A causal block stops at the last key that it sees.
#include <string.h>

#include "microkernels/reductions.h"
#include "operators/checks.h"
#include "operators/memory.h"
#include "operators/rows.h"

using namespace unwarp::ops;

namespace {

constexpr int64_t kQueries = 96;

unwarp_matrix transposed(const unwarp_matrix& x) { return {x.data, x.column_stride, x.row_stride}; }

unwarp_status multiply(int64_t m, int64_t n, int64_t k, unwarp_matrix a, unwarp_matrix b, unwarp_matrix c,
                       float alpha, float beta = 0) {
  const unwarp_gemm_arguments arguments = {UNWARP_F32, 1, m, n, k, a, b, nullptr, c, alpha, beta};
  return unwarp_gemm(&arguments, nullptr);
}

// Some queries of one head.
struct Block {
  const unwarp_attention& x;
  int64_t batch, head;
  Range queries;
  int64_t rows = queries.size(), keys = x.is_causal ? min(queries.end, x.keys) : x.keys, stride = odd_lines(keys);

  float* row_of(const unwarp_heads& heads, int64_t row) const {
    return heads.data + batch * heads.batch_stride + head * heads.head_stride + (queries.begin + row) * heads.token_stride;
  }
  unwarp_matrix by_query(const unwarp_heads& heads) const { return {row_of(heads, 0), heads.token_stride, 1}; }
  unwarp_matrix by_key(const unwarp_heads& heads) const {
    const int64_t shared = head / (x.heads / x.key_heads);
    return {heads.data + batch * heads.batch_stride + shared * heads.head_stride, heads.token_stride, 1};
  }
  unwarp_matrix scores(const Scratch& memory) const { return {memory.as<float>(), stride, 1}; }

  unwarp_status weigh(const Scratch& weights, const unwarp_heads* logarithms) const {
    UNWARP_TRY(weights.status());
    UNWARP_TRY(multiply(rows, keys, x.features, by_query(x.q), transposed(by_key(x.k)), scores(weights), x.scale));
    for (int64_t row = 0; row < rows; ++row) {
      const int64_t seen = x.is_causal ? min(queries.begin + row + 1, keys) : keys;
      const float logarithm = UNWARP_DISPATCH(attention_row)(keys, seen, x.mask.data ? row_of(x.mask, row) : nullptr,
                                                             weights.as<float>() + row * stride);
      if (logarithms) *row_of(*logarithms, row) = logarithm;
    }
    return UNWARP_OK;
  }

  unwarp_status forward(const unwarp_heads& output, const unwarp_heads& logarithms) const {
    const Scratch weights(rows * stride * 4);
    UNWARP_TRY(weigh(weights, &logarithms));
    return multiply(rows, x.features, keys, scores(weights), by_key(x.v), by_query(output), 1);
  }

  // It adds to the gradients of k and v.
  unwarp_status backward(const unwarp_heads& upstream, const unwarp_heads& of_q, const unwarp_heads& of_k,
                         const unwarp_heads& of_v) const {
    const Scratch weights(rows * stride * 4), slopes(rows * stride * 4);
    UNWARP_TRY(slopes.status());
    UNWARP_TRY(weigh(weights, nullptr));
    UNWARP_TRY(multiply(keys, x.features, rows, transposed(scores(weights)), by_query(upstream), by_key(of_v), 1, 1));
    UNWARP_TRY(multiply(rows, keys, x.features, by_query(upstream), transposed(by_key(x.v)), scores(slopes), 1));
    for (int64_t at = 0; at < rows * stride; at += stride)
      UNWARP_DISPATCH(softmax_gradient_row)(keys, weights.as<float>() + at, slopes.as<float>() + at);
    UNWARP_TRY(multiply(rows, x.features, keys, scores(slopes), by_key(x.k), by_query(of_q), x.scale));
    return multiply(keys, x.features, rows, transposed(scores(slopes)), by_query(x.q), by_key(of_k), x.scale, 1);
  }
};

template <class... Arrays>
unwarp_status check(const unwarp_attention* x, Arrays... others) {
  UNWARP_REQUIRE(x && (others && ...), "an argument is null");
  UNWARP_REQUIRE(can_exist(x->batch, x->heads, x->queries, x->features) && can_exist(x->keys, x->features),
                 "no attention has these sizes");
  UNWARP_REQUIRE(x->key_heads > 0 && x->heads > 0 && x->heads % x->key_heads == 0,
                 "%ld heads cannot share %ld heads of keys", x->heads, x->key_heads);
  UNWARP_REQUIRE(x->queries && x->keys && x->features, "there must be queries, keys and features");
  UNWARP_REQUIRE(!x->batch || (x->q.data && x->k.data && x->v.data && (others->data && ...)), "an array is null");
  return UNWARP_OK;
}

unwarp_status check_written(const unwarp_attention& x, const unwarp_heads& result, int64_t tokens) {
  UNWARP_REQUIRE(tokens == 1 || result.token_stride >= x.features, "the tokens of a result overlap");
  return UNWARP_OK;
}

}  // namespace

unwarp_status unwarp_attention_forward(const unwarp_attention* x, const unwarp_heads* output,
                                       const unwarp_heads* logarithms) {
  UNWARP_TRY(check(x, output, logarithms));
  UNWARP_TRY(check_written(*x, *output, x->queries));
  const int64_t height = even_block(x->queries, kQueries, 6), blocks = ceil_div(x->queries, height);
  Outcome outcome;
  parallel_ranges(x->batch * x->heads * blocks, height * x->keys * x->features * 8, [&](Range own) {
    for (int64_t i = own.begin; i < own.end; ++i) {
      // Short and long causal blocks take turns, so that any range has its share of the work.
      const int64_t turn = i % blocks, first = (turn % 2 ? blocks - 1 - turn / 2 : turn / 2) * height;
      const Block block = {*x, i / blocks / x->heads, i / blocks % x->heads, {first, min(first + height, x->queries)}};
      outcome.note(block.forward(*output, *logarithms));
    }
  });
  return outcome.status();
}

unwarp_status unwarp_attention_backward(const unwarp_attention* x, const unwarp_heads* output_gradient,
                                        const unwarp_heads* of_q, const unwarp_heads* of_k,
                                        const unwarp_heads* of_v) {
  UNWARP_TRY(check(x, output_gradient, of_q, of_k, of_v));
  UNWARP_TRY(check_written(*x, *of_q, x->queries));
  UNWARP_TRY(check_written(*x, *of_k, x->keys));
  UNWARP_TRY(check_written(*x, *of_v, x->keys));
  const int64_t height = even_block(x->queries, kQueries, 6), sharers = x->heads / x->key_heads;
  Outcome outcome;
  parallel_ranges(x->batch * x->key_heads, min(x->queries * sharers, 1 << 10) * x->keys * x->features * 8, [&](Range own) {
    for (int64_t i = own.begin; i < own.end; ++i) {
      const int64_t batch = i / x->key_heads, shared = i % x->key_heads;
      for (const unwarp_heads* sums : (const unwarp_heads*[]){of_k, of_v}) {
        float* head = sums->data + batch * sums->batch_stride + shared * sums->head_stride;
        for (int64_t key = 0; key < x->keys; ++key) memset(head + key * sums->token_stride, 0, x->features * 4);
      }
      for (int64_t head = shared * sharers; head < (shared + 1) * sharers; ++head) {
        for (int64_t first = 0; first < x->queries; first += height) {
          const Block block = {*x, batch, head, {first, min(first + height, x->queries)}};
          outcome.note(block.backward(*output_gradient, *of_q, *of_k, *of_v));
        }
      }
    }
  });
  return outcome.status();
}
