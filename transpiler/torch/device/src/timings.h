// How long each operator has taken, while a report is open.
#pragma once

namespace unwarp::device {

enum class Place { kLibrary, kPyTorch };

class Timing {
 public:
  explicit Timing(const c10::OperatorHandle& op);
  ~Timing();

  Place place = Place::kPyTorch;

 private:
  const c10::OperatorHandle& op_;
  std::optional<std::chrono::steady_clock::time_point> start_;
};

// Leaves this time out of the operator that the thread is running.
void discount(std::chrono::steady_clock::duration time);

}  // namespace unwarp::device
