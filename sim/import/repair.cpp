#include "sim/import/repair.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.h"

namespace bough {

bool Repair::is_routine() const {
  return is_among(kind,
                  "billboards crossed_cards flat_blades fronds ground joined_stems loose_roots root_flare "
                  "solid_bush solid_crown stand_ins stout_wood taut_skin welded_branches");
}

void Tally::add(int place) {
  first_place = count == 0 ? place : std::min(first_place, place);
  ++count;
}

void Tally::report(std::string_view kind, std::string_view change, std::string_view counted_in,
                   std::vector<Repair>& repairs) const {
  if (count == 0) return;
  const std::string several = count == 1 ? "" : fmt::format("{} in all; the first is at ", count);
  repairs.push_back(
      {std::string(kind), count, fmt::format("{} ({}{} {})", change, several, counted_in, first_place)});
}

}  // namespace bough
