#include "dispatch/table.h"

#include "operators/status.h"

namespace unwarp::ops {

#define UNWARP_DECLARE(name) extern const Family name;
#define UNWARP_ADDRESS(name) &name,
UNWARP_FAMILIES(UNWARP_DECLARE)

namespace {

constexpr const Family* kFamilies[] = {UNWARP_FAMILIES(UNWARP_ADDRESS)};
constexpr int kMaxPlugIns = 128;

bool serves(unwarp_word word, unwarp_type type) {
  if (word == UNWARP_WORD_F64 || type == UNWARP_F64) return word == UNWARP_WORD_F64 && type == UNWARP_F64;
  if (word == UNWARP_WORD_F32) return type != UNWARP_I8;
  return type == (word == UNWARP_WORD_BF16X2 ? UNWARP_BF16 : UNWARP_I8);
}

int steps_in(unwarp_word word) {
  if (word == UNWARP_WORD_F32 || word == UNWARP_WORD_F64 || word == UNWARP_WORD_I32) return 1;
  return word == UNWARP_WORD_BF16X2 || word == UNWARP_WORD_I16X2 ? 2 : 4;
}

bool same_tile(const unwarp_microkernel& a, const unwarp_microkernel& b) {
  return a.rows == b.rows && a.columns == b.columns && a.k_accumulators == b.k_accumulators &&
         a.lanes_along_k == b.lanes_along_k;
}

// in_use[0] stays null, for the cells that no microkernel fills.
void add(Kernels& kernels, const unwarp_microkernel& added) {
  int index = 1;
  while (index <= kernels.count && !same_tile(*kernels.in_use[index], added)) ++index;
  kernels.in_use[index] = &added;
  if (index > kernels.count) kernels.count = index;
  for (int split = added.k_accumulators / 2; split < 3; ++split) {
    for (int rows = added.rows; rows <= kMaxRows; ++rows) {
      uint8_t& cell = kernels.cells[added.lanes_along_k][split][rows][added.columns];
      const unwarp_microkernel* held = kernels.in_use[cell];
      if (!held || held->rows < added.rows ||
          (held->rows == added.rows && held->k_accumulators < added.k_accumulators))
        cell = index;
    }
  }
}

void adopt(Kernels& kernels, const Family& family) {
  const unwarp_word word = family.members->word;
  kernels = {word, steps_in(word), family.lanes};
  for (int i = 0; i < family.count; ++i) {
    const unwarp_microkernel& member = family.members[i];
    add(kernels, member);
    if (member.lanes_along_k) {
      if (member.columns > 1) kernels.dot_rows = member.rows;
      continue;
    }
    kernels.rows = member.rows;
    while (kernels.panel < member.columns) kernels.widths[++kernels.panel] = member.columns;
  }
}

struct Table {
  uint32_t features = detect_features();
  Kernels by_type[UNWARP_F64 + 1];
  unwarp_microkernel plug_ins[kMaxPlugIns];
  int plug_in_count = 0;

  Table() { arrange(); }

  bool can_run(const unwarp_microkernel& microkernel) const { return !(microkernel.features & ~features); }

  void arrange() {
    for (int type = 0; type <= UNWARP_F64; ++type) {
      const Family* best = nullptr;
      for (const Family* family : kFamilies)
        if (serves(family->members->word, unwarp_type(type)) && can_run(*family->members)) best = family;
      Kernels& kernels = by_type[type];
      adopt(kernels, *best);
      // The family's own tiles must be able to finish the rows that a plug-in's leaves.
      for (const unwarp_microkernel* extra = plug_ins; extra < plug_ins + plug_in_count; ++extra)
        if (extra->word == kernels.word && can_run(*extra) &&
            kernels.find(extra->lanes_along_k, 1, 1, extra->columns))
          add(kernels, *extra);
    }
  }
};

Table& table() {
  static Table only;
  return only;
}

}  // namespace

const Kernels& kernels_for(unwarp_type type) { return table().by_type[type]; }

}  // namespace unwarp::ops

using namespace unwarp::ops;

uint32_t unwarp_features() { return table().features; }

int32_t unwarp_lanes() { return kernels_for(UNWARP_F32).lanes; }

void unwarp_limit_features(uint32_t features) {
  if (!(features & UNWARP_AVX2)) features &= ~UNWARP_AVX512;
  table().features = detect_features() & features;
  table().arrange();
}

unwarp_status unwarp_register_microkernel(const unwarp_microkernel* added) {
  UNWARP_REQUIRE(added && added->name && added->run, "a microkernel needs a name and a function");
  UNWARP_REQUIRE(
      added->rows >= 1 && added->rows <= kMaxRows && added->columns >= 1 && added->columns <= kMaxColumns,
      "%s: a tile has 1 to %d rows and 1 to %d columns", added->name, kMaxRows, kMaxColumns);
  UNWARP_REQUIRE(added->k_accumulators == 1 || added->k_accumulators == 2 || added->k_accumulators == 4,
                 "%s: k_accumulators must be 1, 2 or 4", added->name);
  UNWARP_REQUIRE(uint32_t(added->lanes_along_k) <= 1, "%s: lanes_along_k must be 0 or 1", added->name);
  UNWARP_REQUIRE(table().plug_in_count < kMaxPlugIns, "at most %d microkernels can be added", kMaxPlugIns);
  table().plug_ins[table().plug_in_count++] = *added;
  table().arrange();
  return UNWARP_OK;
}

const unwarp_microkernel* unwarp_microkernel_in_use(unwarp_type type, int32_t index) {
  if (uint32_t(type) > UNWARP_F64) return nullptr;
  const Kernels& kernels = kernels_for(type);
  return index >= 0 && index < kernels.count ? kernels.in_use[index + 1] : nullptr;
}
