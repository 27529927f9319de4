// Collects findings, folds those that repeat, and writes them as text and as JSON.
#pragma once

#include <string>
#include <vector>

#include "sites.h"

namespace unwarp::check {

enum class Kind : uint8_t {
  OutOfBounds,
  UseAfterFree,
  InvalidFree,
  Misaligned,
  ReadOnly,
  InvalidPointer,
  DeviceMemoryOnHost,
  WrongDirection,
  DoubtfulDirection,
  Uninitialized,
  UninitializedCopy,
  Race,
  StreamRace,
  HostRace,
  EqualWrites,
  VolatileRace,
  DivergentBarrier,
  WrongMask,
  IgnoredError,
  Leak,
  Incomplete,
};

struct Coordinates {
  uint32_t thread[3], block[3];
};

struct Place {
  const Site* site;
  std::string message;
  bool is_in_kernel = false;
  Coordinates coordinates = {};
};

struct Finding {
  std::vector<Place> places;  // the first has the headline
  std::string kernel, cure;
};

std::string format(const char* format, ...) __attribute__((format(printf, 1, 2)));
// Without its return type and parameters.
std::string demangled(const char* kernel_name);

// Findings of one kind between two lines are one finding. Of those not yet printed, the one with the lowest
// rank is shown, so that the text does not depend on which block ran first.
struct Tally;
// Null unless this occurrence is to be described.
Tally* count(Kind kind, const Site& first, const Site& second, uint64_t rank);
void describe(Tally& tally, uint64_t rank, Finding finding);

template <class Describe>
void report(Kind kind, const Site& first, const Site& second, uint64_t rank, Describe description) {
  if (Tally* tally = count(kind, first, second, rank)) describe(*tally, rank, description());
}

// Prints what is new. A kernel that runs on gets this done for it.
void print_findings();
// For Python: if there is an error among what is new, this keeps all of it for an exception.
bool keep_errors();
// Writes the JSON file anew, if one was asked for.
void save_findings();
// Prints the summary, and tells whether there were errors.
bool conclude();

}  // namespace unwarp::check
