#include "sites.h"

#include <map>

#include "base/address_map.h"

namespace unwarp::check {

const Site kNowhere = {"", "", "", nullptr, 0, 0, 1, 0, 1};
thread_local const Site* current_call = &kNowhere;

namespace {

Mutex sites_mutex;
const Site* sites[kMostSites];
uint32_t next_id = 2;

}  // namespace

uint16_t assign_id(const Site& site) {
  Lock lock(sites_mutex);
  if (site.id) return site.id;
  if (next_id == kMostSites) return site.id = kNowhere.id;
  sites[next_id] = &site;
  __atomic_store_n(&site.id, next_id++, __ATOMIC_RELEASE);
  return site.id;
}

const Site& variant_of(const Site& call, uint32_t flags) {
  static auto& variants = *new std::map<std::pair<const Site*, uint32_t>, Site>;
  static thread_local decltype(&*variants.begin()) recent[2];
  auto*& last = recent[flags & kWrites];
  if (last && last->first == std::pair(&call, flags)) return last->second;
  Lock lock(sites_mutex);
  const Site variant{call.file, call.text, "", call.caller, call.line, 0, 1, flags};
  last = &*variants.try_emplace({&call, flags}, variant).first;
  return last->second;
}

const Site& site_with(uint16_t id) { return sites[id] ? *sites[id] : kNowhere; }

}  // namespace unwarp::check
