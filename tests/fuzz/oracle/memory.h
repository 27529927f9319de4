// Atomics, dynamic shared memory and the few calls of the runtime. Other threads get a turn before each ordered access.
#pragma once

namespace oracle {
alignas(16) inline char dynamic_shared[4096];
}

#define DYNAMIC(T, name) T* const name = (T*)oracle::dynamic_shared
#define POLL(word) (oracle::pause(oracle::ready), (word))
inline void __threadfence() {}
inline void __threadfence_block() {}

#define ORACLE_ATOMIC(name, updated)                                    \
  template <class T> T name(T* address, std::common_type_t<T> value) { \
    const T old = POLL(*address);                                       \
    return *address = updated, old;                                     \
  }
ORACLE_ATOMIC(atomicAdd, old + value)
ORACLE_ATOMIC(atomicSub, old - value)
ORACLE_ATOMIC(atomicAnd, old & value)
ORACLE_ATOMIC(atomicOr, old | value)
ORACLE_ATOMIC(atomicXor, old ^ value)
ORACLE_ATOMIC(atomicMin, min(old, value))
ORACLE_ATOMIC(atomicMax, max(old, value))
ORACLE_ATOMIC(atomicExch, value)
ORACLE_ATOMIC(atomicInc, old >= value ? 0 : old + 1)
ORACLE_ATOMIC(atomicDec, old == 0 || old > value ? value : old - 1)

template <class T> T atomicCAS(T* address, std::common_type_t<T> expected, std::common_type_t<T> value) {
  const T old = POLL(*address);
  if (old == expected) *address = value;
  return old;
}

enum { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost };
template <class T> void cudaMalloc(T** pointer, size_t bytes) { *pointer = (T*)malloc(bytes); }
inline void cudaFree(void* pointer) { free(pointer); }
inline int cudaMemcpy(void* to, const void* from, size_t bytes, int) { return memcpy(to, from, bytes), 0; }
inline void cudaGetSymbolAddress(void** pointer, void* symbol) { *pointer = symbol; }
inline int cudaGetLastError() { return 0; }
