// Device code rounds to nearest, keeps subnormal numbers and never traps, whatever its host thread has set.
#pragma once

#include <fenv.h>
#include <stdint.h>

namespace unwarp {

// A thread's floating-point modes and sticky flags. Reading the registers is much cheaper than <fenv.h>.
class FloatEnvironment {
 public:
  // Remembers the thread's state, and gives it the device's.
  void enter() {
    status_ = read_status();
    is_unusual_ = !has_device_modes();
    if (!is_unusual_) return;
    fegetenv(&whole_);
    fesetenv(FE_DFL_ENV);
  }

  void leave() const {
    if (is_unusual_) fesetenv(&whole_);
    else write_status(status_);
  }

#ifdef __x86_64__
  static bool has_device_modes() {
    constexpr uint32_t kFlags = 0x3f, kVectorModes = 0x1f80, kX87Modes = 0x37f;
    uint16_t x87;  // glibc reads the rounding direction from here
    asm volatile("fnstcw %0" : "=m"(x87));
    return (read_status() & ~kFlags) == kVectorModes && x87 == kX87Modes;
  }

  // Until `leave`.
  static void flush_subnormals() {
    constexpr uint32_t kResultsAndOperands = 0x8040;
    write_status(read_status() | kResultsAndOperands);
  }

 private:
  static uint64_t read_status() { return __builtin_ia32_stmxcsr(); }
  static void write_status(uint64_t status) {
    if (read_status() != status) __builtin_ia32_ldmxcsr(status);
  }
#else
  static bool has_device_modes() { return __builtin_arm_rsr64("fpcr") == 0; }
  static void flush_subnormals() { __builtin_arm_wsr64("fpcr", 1 << 24); }

 private:
  static uint64_t read_status() { return __builtin_arm_rsr64("fpsr"); }
  static void write_status(uint64_t status) {
    if (read_status() != status) __builtin_arm_wsr64("fpsr", status);
    if (!has_device_modes()) __builtin_arm_wsr64("fpcr", 0);
  }
#endif

  uint64_t status_;
  bool is_unusual_;
  fenv_t whole_;
};

// The calling thread computes as the device does while this lives.
class DeviceArithmetic {
 public:
  DeviceArithmetic() { host_.enter(); }
  ~DeviceArithmetic() { host_.leave(); }
  DeviceArithmetic(const DeviceArithmetic&) = delete;

 private:
  FloatEnvironment host_;
};

}  // namespace unwarp
