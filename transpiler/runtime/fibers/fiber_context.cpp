#include "fibers/fiber_context.h"

#include <string.h>
#include <sys/mman.h>

#include "base/address_map.h"

// A switch pushes the callee-saved registers and a return address, and pops another context's. A new context
// "returns" into __unwarp_enter_fiber, which ends a debugger's backtrace and calls the function that it finds
// in a saved register.
#if defined(__x86_64__)
constexpr int kFrameWords = 7, kStartWord = 0, kReturnWord = 6;
asm(R"(
  .pushsection .text
  .globl __unwarp_switch_context, __unwarp_enter_fiber
  .hidden __unwarp_switch_context, __unwarp_enter_fiber
  .p2align 4
__unwarp_switch_context:
  .irp register, rbp, rbx, r12, r13, r14, r15
  pushq %\register
  .endr
  movq %rsp, (%rdi)
  movq %rsi, %rsp
  .irp register, r15, r14, r13, r12, rbx, rbp, rcx
  popq %\register
  .endr
  jmpq *%rcx
__unwarp_enter_fiber:
  .cfi_startproc
  .cfi_undefined rip
  callq *%r15
  ud2
  .cfi_endproc
  .popsection
)");
#elif defined(__aarch64__)
constexpr int kFrameWords = 20, kStartWord = 0, kReturnWord = 11;
asm(R"(
  .pushsection .text
  .globl __unwarp_switch_context, __unwarp_enter_fiber
  .hidden __unwarp_switch_context, __unwarp_enter_fiber
  .macro unwarp_saved_registers move
  \move x19, x20, [sp, 0]
  \move x21, x22, [sp, 16]
  \move x23, x24, [sp, 32]
  \move x25, x26, [sp, 48]
  \move x27, x28, [sp, 64]
  \move x29, x30, [sp, 80]
  \move d8, d9, [sp, 96]
  \move d10, d11, [sp, 112]
  \move d12, d13, [sp, 128]
  \move d14, d15, [sp, 144]
  .endm
  .p2align 4
__unwarp_switch_context:
  sub sp, sp, 160
  unwarp_saved_registers stp
  mov x2, sp
  str x2, [x0]
  mov sp, x1
  unwarp_saved_registers ldp
  add sp, sp, 160
  ret
__unwarp_enter_fiber:
  .cfi_startproc
  .cfi_undefined x30
  blr x19
  brk 0
  .cfi_endproc
  .popsection
)");
#else
#error "unwarp's fibers need an x86-64 or AArch64 processor"
#endif

extern "C" void __unwarp_enter_fiber();

namespace unwarp {
namespace {

constexpr size_t kGuardBytes = 64 << 10;
// Linux 6.13's guard regions cost nothing. An older guard splits a mapping in two, and a process gets about
// 65,000 mappings, so only so many stacks have one.
constexpr int kInstallGuardAdvice = 102;
constexpr size_t kMostProtectedStacks = 16384;

Mutex mutex;
Stack* pool;
size_t stack_count;

Stack* map_stack(size_t ordinal) {
  void* low = mmap(nullptr, kGuardBytes + kFiberStackBytes, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (low == MAP_FAILED) return nullptr;
  madvise(low, kGuardBytes + kFiberStackBytes, MADV_NOHUGEPAGE);
  if (madvise(low, kGuardBytes, kInstallGuardAdvice) != 0 && ordinal < kMostProtectedStacks)
    mprotect(low, kGuardBytes, PROT_NONE);
  // Tops at different offsets keep a block's stacks out of each other's cache sets.
  size_t stagger = ordinal * 5 % 512 * sizeof(Stack);
  return reinterpret_cast<Stack*>(static_cast<char*>(low) + kGuardBytes + kFiberStackBytes - stagger) - 1;
}

}  // namespace

StackList::~StackList() {
  Lock lock(mutex);
  while (Stack* stack = free_) {
    free_ = stack->next;
    stack->next = pool;
    pool = stack;
  }
}

Stack* StackList::take() {
  if (Stack* stack = free_) {
    free_ = stack->next;
    return stack;
  }
  Lock lock(mutex);
  Stack* stack = pool;
  if (!stack) return map_stack(stack_count++);
  pool = stack->next;
  return stack;
}

Context make_context(Stack* stack, void (*start)()) {
  auto** frame = reinterpret_cast<void**>(stack) - kFrameWords;
  memset(frame, 0, kFrameWords * sizeof *frame);
  frame[kStartWord] = reinterpret_cast<void*>(start);
  frame[kReturnWord] = reinterpret_cast<void*>(__unwarp_enter_fiber);
  return frame;
}

}  // namespace unwarp
