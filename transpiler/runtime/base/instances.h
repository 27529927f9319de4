#pragma once

// Gives a C name to an instance of a template, of the same type as the function `model`. A resolver is the
// one way to do that.
#define UNWARP_NAME_INSTANCE(name, model, ...)                  \
  static decltype(&model) find_##name() asm("find_" #name);     \
  static decltype(&model) find_##name() { return __VA_ARGS__; } \
  extern "C" __attribute__((ifunc("find_" #name))) decltype(model) name;
