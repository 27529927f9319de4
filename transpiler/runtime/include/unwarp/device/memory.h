// Loads and stores with cache hints.
#pragma once

#include "address_spaces.h"

namespace __unwarp {

template <class T> struct Identity {
  typedef T Type;
};

// The hints that bypass the first-level cache are used to watch what other blocks write.
template <class T> __UNWARP_DEVICE T load_coherent(const T* address) {
  if constexpr (__is_scalar(T)) return *(const volatile T*)address;
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  return *address;
}

}  // namespace __unwarp

template <class T> __UNWARP_DEVICE T __ldg(const T* address) { return *address; }
template <class T> __UNWARP_DEVICE T __ldca(const T* address) { return *address; }
template <class T> __UNWARP_DEVICE T __ldcs(const T* address) { return *address; }
template <class T> __UNWARP_DEVICE T __ldlu(const T* address) { return *address; }
template <class T> __UNWARP_DEVICE T __ldcg(const T* address) { return __unwarp::load_coherent(address); }
template <class T> __UNWARP_DEVICE T __ldcv(const T* address) { return __unwarp::load_coherent(address); }

#define __UNWARP_STORE(name)                                                                             \
  template <class T> __UNWARP_DEVICE void name(T* address, typename __unwarp::Identity<T>::Type value) { \
    *address = value;                                                                                    \
  }
__UNWARP_STORE(__stwb)
__UNWARP_STORE(__stcg)
__UNWARP_STORE(__stcs)
__UNWARP_STORE(__stwt)
#undef __UNWARP_STORE
