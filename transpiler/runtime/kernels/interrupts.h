// Lets Ctrl-C end a kernel in Python, whose own handler only notes the signal for when the launch has returned.
//
// A notebook sets its handler anew for each cell, and a system call would slow each launch. So a thread of ours
// puts a handler in front of Python's only while a launch is lasting long.
#pragma once

#include <stdint.h>

namespace unwarp {

// Lives for as long as a launch. It does nothing outside Python.
class Interruptible {
 public:
  // `code` is any address in the library that holds the kernel.
  explicit Interruptible(const void* code);
  ~Interruptible();
  Interruptible(const Interruptible&) = delete;

 private:
  uint64_t number_ = 0;
};

}  // namespace unwarp
