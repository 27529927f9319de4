// Stacks, and switching between them.
#pragma once

#include <stddef.h>

namespace unwarp {

// CUDA allows a thread 512 KiB of local memory. Pages are committed as they are touched.
constexpr size_t kFiberStackBytes = 1 << 20;

// A suspended flow of control: the stack pointer under its saved registers.
using Context = void*;

// Sits at the top of its own stack.
struct alignas(64) Stack {
  Stack* next;
};

// One system thread's stacks. The last one returned is the next one lent, so that threads which never wait
// share one warm stack. They outlive this object in a pool for all threads.
class StackList {
 public:
  ~StackList();
  // Null when the system has no memory left.
  Stack* take();
  void give_back(Stack* stack) {
    stack->next = free_;
    free_ = stack;
  }

 private:
  Stack* free_ = nullptr;
};

// A context that calls `start`, which must not return.
Context make_context(Stack* stack, void (*start)());
extern "C" void __unwarp_switch_context(Context* suspended, Context resumed);

}  // namespace unwarp
