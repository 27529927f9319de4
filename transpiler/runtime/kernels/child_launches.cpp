#include "kernels/child_launches.h"

#include <unwarp/device_runtime_calls.h>

#include "base/system.h"
#include "kernels/launch.h"
#include "kernels/modules.h"
#include "memory/copies.h"
#include "queue/turns.h"

using namespace unwarp;

// What one grid has launched.
struct unwarp::Offspring : Counted {
  ~Offspring() override {
    for (const void* thread : failed_threads) errors.erase(thread);
  }

  List<Ref<Command>> children, tails;
  AddressMap<cudaError_t> errors;  // by CUDA thread
  List<const void*> failed_threads;
};

namespace {

Offspring& offspring() {
  Task& task = working_task();
  if (!task.offspring) task.offspring = new Offspring;
  return *task.offspring;
}

const void* key(uint64_t thread) { return reinterpret_cast<const void*>(thread); }

template <class Make> int add_child(uint64_t thread, void* stream, Make make) {
  ApiLock lock;
  KeptLastError kept;
  const Made made = make();
  Offspring& own = offspring();
  if (made.command) (stream == cudaStreamTailLaunch ? own.tails : own.children).add(made.command);
  else if (cudaError_t* last = own.errors.find(key(thread))) *last = made.error;
  else own.errors.insert(key(thread), 1, made.error), own.failed_threads.add(key(thread));
  return made.error;
}

}  // namespace

// A grid's children, with theirs, come before its tail launches, and those before its parent's next child.
void unwarp::run_children() {
  ApiLock lock;
  Task& task = *running;
  int64_t since = nanoseconds();
  for (List<Ref<Command>> pending;;) {
    if (const Ref<Offspring> made = task.offspring) {
      task.offspring = nullptr;
      for (size_t i = made->tails.size(); i--;) pending.add(made->tails[i]);
      for (size_t i = made->children.size(); i--;) pending.add(made->children[i]);
    }
    if (!pending.size() || task.device.fault()) return;
    const Ref<Command> next = pending.last();
    pending.remove_last();
    share_turn(since);
    Unlocked unlocked;
    if (next->type == cudaGraphNodeTypeKernel) next->as<KernelCommand>().run_without_children();
    else next->run();
  }
}

void* __unwarp_parameter_buffer(unsigned long alignment, unsigned long bytes) noexcept {
  return aligned_alloc(alignment, (bytes / alignment + 1) * alignment);
}

// In device code, a kernel's address is that of its name.
int __unwarp_launch_child(unsigned long thread, const void* kernel, void* buffer, unsigned grid_x,
                          unsigned grid_y, unsigned grid_z, unsigned x, unsigned y, unsigned z,
                          unsigned shared_bytes, void* stream) noexcept {
  const int error = add_child(thread, stream, [&] {
    Function *function, *parent;
    if (find_function(kernel, function) && kernel && !find_function(working_task().kernel, parent))
      function = function_named(static_cast<const char*>(kernel), *parent->module);
    return make_packed_launch(function, {grid_x, grid_y, grid_z}, {x, y, z}, shared_bytes, buffer, SIZE_MAX);
  });
  free(buffer);
  return error;
}

int __unwarp_copy_later(unsigned long thread, void* to, const void* from, unsigned long bytes,
                        void* stream) noexcept {
  return add_child(thread, stream, [&] { return make_copy(to, from, bytes, cudaMemcpyDefault); });
}

int __unwarp_fill_later(unsigned long thread, void* to, int value, unsigned long bytes,
                        void* stream) noexcept {
  return add_child(thread, stream, [&] { return make_fill(rows_at(to, bytes), value, 1, {bytes, 1, 1}); });
}

int __unwarp_last_error(unsigned long thread, int clears) noexcept {
  ApiLock lock;
  cudaError_t* last = offspring().errors.find(key(thread));
  const cudaError_t error = last ? *last : cudaSuccess;
  if (last && clears) *last = cudaSuccess;
  return error;
}

const char* __unwarp_error_text(int error, int wants_name) noexcept {
  return wants_name ? cudaGetErrorName(cudaError_t(error)) : cudaGetErrorString(cudaError_t(error));
}

int __unwarp_device_ordinal() noexcept {
  ApiLock lock;
  return working_task().device.ordinal;
}

int __unwarp_device_attribute(int* value, int attribute, int device) noexcept {
  KeptLastError kept;
  return cudaDeviceGetAttribute(value, cudaDeviceAttr(attribute), device);
}
