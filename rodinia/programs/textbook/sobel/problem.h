// The strength of the edges in an image of bytes, whose border pixels repeat.
#pragma once
#include "../../run.h"

struct Problem {
  int width, height, repeats;
  Array<uint8_t> image = random_integers<uint8_t>(1, size_t(width) * height, 64);

  explicit Problem(const Run& run)
      : width(run.size(131, 3840)), height(run.size(75, 2160)), repeats(run.size(1, 60)) {}

  Array<int> widened(const uint8_t* edges) const {
    Array<int> values(image.size());
    for (size_t i = 0; i < values.size(); ++i) values[i] = edges[i];
    return values;
  }
};

// The three rows are read at `west`, `here` and `east`.
FORMULA uint8_t edge(const uint8_t* north, const uint8_t* row, const uint8_t* south, int west, int here,
                     int east) {
  int across = north[east] + 2 * row[east] + south[east] - north[west] - 2 * row[west] - south[west];
  int down = south[west] + 2 * south[here] + south[east] - north[west] - 2 * north[here] - north[east];
  int strength = abs(across) + abs(down);
  return strength > 255 ? 255 : strength;
}
