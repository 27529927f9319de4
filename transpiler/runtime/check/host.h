// Checks host code: its accesses to CUDA's memory, and the errors that it never looks at.
#pragma once

namespace unwarp::check {

// A finding has said why the present call fails.
void explain_failure();
void report_dropped_errors();

}  // namespace unwarp::check
