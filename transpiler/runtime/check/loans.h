// The arrays and tensors that Python lends to a launch. They may overlap, and then share their shadow.
#pragma once

#include <deque>

#include "regions.h"

namespace unwarp::check {

class Loans {
 public:
  // Takes over what this system thread has lent.
  void take();
  // Of those that `base` leads into, the longest that starts there, or else the longest.
  Buffer* owner_of(uintptr_t base);

 private:
  std::deque<Buffer> views_, storages_;
};

}  // namespace unwarp::check
