// What the runtime tells the checker, in a program that is linked with one.
#pragma once

#include <cuda_runtime_api.h>
#include <stdint.h>

struct CUstream_st;

namespace unwarp {

struct Allocation;
struct Device;
struct Strided;
struct Task;
struct Warp;
class FiberBlock;
class FiberGrid;

class Observer {
 public:
  // These need ApiLock.

  // Takes the heap's place. What it has given out, it takes back when its allocation is destroyed.
  virtual void* allocate(size_t bytes) = 0;
  virtual bool has_allocated(const void* start) = 0;
  virtual void created(const Allocation& allocation) = 0;
  virtual void destroyed(const Allocation& allocation) = 0;

  // Every order that CUDA promises is told, also where the earlier task is done already.
  virtual void created(Task& task) = 0;
  virtual void appended(Task& task, CUstream_st& stream) = 0;
  virtual void follows(Task& later, Task& earlier) = 0;
  virtual void started(Task& task) = 0;
  virtual void finished(Task& task) = 0;
  // The host waits for a task, or has found a stream or a device idle.
  virtual void awaited(Task& task) = 0;
  virtual void awaited(CUstream_st& stream) = 0;
  virtual void awaited(Device& device) = 0;

  // A call asks for a copy, or with no `from` for a fill. It may yet be refused.
  virtual void asked(const Strided& to, const Strided* from, cudaExtent extent, cudaMemcpyKind kind) = 0;

  // These come from a running task, without the lock. The first two do the work.

  virtual void copy(const Strided& to, const Strided& from, cudaExtent extent) = 0;
  virtual void fill(const Strided& to, uint32_t word, cudaExtent extent) = 0;

  virtual void began(FiberGrid& grid) = 0;
  virtual void ended(FiberGrid& grid) = 0;
  virtual void began(FiberBlock& block, uint64_t linear_index) = 0;
  // Just before the threads go on.
  virtual void passed_barrier(FiberBlock& block, bool is_of_grid) = 0;
  virtual void passed_collective(const Warp& warp, uint32_t lanes) = 0;
  virtual void deadlocked(FiberBlock& block) = 0;
};

// Null in an unchecked program.
extern Observer* observer;

}  // namespace unwarp
