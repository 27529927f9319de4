// Short names for sites, which fit in shadow memory.
#pragma once

#include "abi.h"

namespace unwarp::check {

// Stands for every site after the table is full, and for code that is not instrumented.
extern const Site kNowhere;
// Every id is below this.
constexpr uint16_t kMostSites = 0x7fff;

uint16_t assign_id(const Site& site);
inline uint16_t id_of(const Site& site) { return __builtin_expect(site.id, 1) ?: assign_id(site); }
const Site& site_with(uint16_t id);
// A call, as the site of an access that it makes.
const Site& variant_of(const Site& call, uint32_t flags);

// The host's last call that may have reached the CUDA API, on this thread.
extern thread_local const Site* current_call;

}  // namespace unwarp::check
