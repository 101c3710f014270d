#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace bough {

// One kind of change that made a file's tree or wind fit to simulate.
struct Repair {
  std::string kind;  // a stable name, such as "zero_length"
  int count = 0;     // of cylinders, pieces or rows
  std::string description;

  // Whether it only says how a sound mesh was read or made to sway, which is no cause for a warning.
  bool is_routine() const;
};

// The places that one kind of repair has touched.
struct Tally {
  int count = 0;
  int first_place = 0;

  void add(int place);
  // Adds nothing if the count is zero. `counted_in` names the places, as "line" does.
  void report(std::string_view kind, std::string_view change, std::string_view counted_in,
              std::vector<Repair>& repairs) const;
};

}  // namespace bough
