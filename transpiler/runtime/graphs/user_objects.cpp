// Things of the program's that graphs, and their launches, keep alive.
#include "graphs/graph.h"

using namespace unwarp;

// As in CUDA, the program's destructor runs a little later, on a thread of the runtime's.
struct CUuserObject_st : Known<CUuserObject_st> {
  explicit CUuserObject_st(cudaHostNodeParams destroy) : destroy(destroy) {}
  ~CUuserObject_st() override {
    const Ref<Task> task = new Task(device_at(0), new HostCommand(destroy));
    task->command->runs_after_fault = true;
    start_later(*task);
  }

  const cudaHostNodeParams destroy;
  uint64_t program_count = 0;  // all of these together are one reference
};

namespace {

using UserObject = CUuserObject_st;

cudaError_t check_count(UserObject* object, unsigned count) {
  return count - 1 < INT_MAX ? UserObject::check(object) : fail(cudaErrorInvalidValue);
}

}  // namespace

cudaError_t cudaUserObjectCreate(cudaUserObject_t* object, void* data, cudaHostFn_t destroy, unsigned count,
                                 unsigned flags) {
  ApiLock lock;
  if (!object || !destroy || count - 1 >= INT_MAX || flags != cudaUserObjectNoDestructorSync)
    return fail(cudaErrorInvalidValue);
  return cudaUserObjectRetain(*object = new UserObject({destroy, data}), count);
}

cudaError_t cudaUserObjectRetain(cudaUserObject_t object, unsigned count) {
  ApiLock lock;
  UNWARP_TRY(check_count(object, count));
  if (!object->program_count) object->retain();
  return object->program_count += count, cudaSuccess;
}

cudaError_t cudaUserObjectRelease(cudaUserObject_t object, unsigned count) {
  ApiLock lock;
  UNWARP_TRY(check_count(object, count));
  if (count > object->program_count) return fail(cudaErrorInvalidValue);
  if (!(object->program_count -= count)) object->release();
  return cudaSuccess;
}

cudaError_t cudaGraphRetainUserObject(cudaGraph_t graph, cudaUserObject_t object, unsigned count,
                                      unsigned flags) {
  ApiLock lock;
  UNWARP_TRY(Graph::check(graph));
  UNWARP_TRY(check_count(object, count));
  const Ref<UserObject> kept = object;
  if (flags & cudaGraphUserObjectMove) UNWARP_TRY(cudaUserObjectRelease(object, count));
  while (count--) graph->user_objects.add(kept);
  return cudaSuccess;
}

cudaError_t cudaGraphReleaseUserObject(cudaGraph_t graph, cudaUserObject_t object, unsigned count) {
  ApiLock lock;
  UNWARP_TRY(Graph::check(graph));
  UNWARP_TRY(check_count(object, count));
  graph->user_objects.remove_if([&](UserObject* each) { return each == object && count && count--; });
  return count ? fail(cudaErrorInvalidValue) : cudaSuccess;
}
