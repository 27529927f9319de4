// Which checks are on, and what becomes of their findings.
#pragma once

#include "abi.h"

namespace unwarp::check {

struct Settings {
  uint32_t checks = 0;
  bool are_checks_fixed = false;  // by the environment, so that units have no say
  const char* json_path = nullptr;
  int exit_status = 1;
};

extern Settings settings;

inline bool is_on(uint32_t checks) { return settings.checks & checks; }
void read_environment();

}  // namespace unwarp::check
