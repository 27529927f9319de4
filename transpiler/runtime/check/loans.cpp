#include "loans.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace unwarp::check {
namespace {

struct Loan {
  uintptr_t start, end;
};

thread_local std::vector<Loan> next_loans;

}  // namespace

void Loans::take() {
  __unwarp_lend_tensors();
  std::vector<Loan> lent = std::exchange(next_loans, {});
  std::sort(lent.begin(), lent.end(), [](const Loan& a, const Loan& b) { return a.start < b.start; });
  for (auto first = lent.begin(), last = first; first != lent.end();) {
    uintptr_t end = first->end;
    for (; last != lent.end() && last->start <= end; ++last) end = std::max(end, last->end);
    Buffer& storage = storages_.emplace_back();
    storage.set(Space::Lent, first->start, end - first->start, kNowhere);
    storage.add_cells();
    for (; first != last; ++first) {
      Buffer& view = views_.emplace_back();
      view.set(Space::Lent, first->start, first->end - first->start, kNowhere);
      view.cells = storage.cells, view.waivers = storage.waivers, view.last_writer = storage.last_writer;
      view.storage = &storage;
    }
  }
}

Buffer* Loans::owner_of(uintptr_t base) {
  Buffer* best = nullptr;
  auto rank = [&](const Buffer& view) {
    return std::tuple(view.holds(base, 1), view.start == base, view.bytes);
  };
  for (Buffer& view : views_)
    if (view.owns(base) && (!best || rank(view) > rank(*best))) best = &view;
  return best;
}

}  // namespace unwarp::check

// Only an extension has these.
__attribute__((weak)) void __unwarp_check_tensor(const void*) {}
__attribute__((weak)) void __unwarp_lend_tensors() {}

void __unwarp_check_lend(const void* start, size_t bytes) {
  if (start) unwarp::check::next_loans.push_back({uintptr_t(start), uintptr_t(start) + bytes});
}
