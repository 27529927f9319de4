// For the cases of the runtime: holds up a stream, so that what follows is queued.
#pragma once
#include <semaphore.h>

#include "check.h"

#define CHECK(got, want) expect(#got ", line", __LINE__, got, want)

inline cudaStream_t new_stream(unsigned flags = 0) {
  cudaStream_t stream;
  CHECK(cudaStreamCreateWithFlags(&stream, flags), cudaSuccess);
  return stream;
}

struct Gate {
  explicit Gate(cudaStream_t stream) {
    sem_init(opened, 0, 0);
    cudaLaunchHostFunc(stream, [](void* semaphore) { while (sem_wait((sem_t*)semaphore)) {} }, opened);
  }
  void open() { sem_post(opened); }

  sem_t* const opened = new sem_t;
};
