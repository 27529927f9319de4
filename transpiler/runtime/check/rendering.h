// Findings as people read them, and as JSON.
#pragma once

#include "findings.h"

namespace unwarp::check {

struct Record {
  Kind kind;
  Finding finding;
  uint64_t count = 0;
};

bool is_error(Kind kind);
std::string as_text(const Record& record);
std::string as_json(const std::vector<Record>& records);

}  // namespace unwarp::check
