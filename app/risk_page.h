#pragma once

#include "app/common/common.h"
#include "sim/run/risk.h"

namespace bough::app {

// One case of a sweep, or the whole of an experiment that has none.
struct RiskCase {
  std::string name;
  std::vector<std::pair<std::string, std::string>> values;  // by the sweep's keys
  RiskMap map;
};

// A row for each case, under a row of titles.
Rows risk_summary(std::span<const RiskCase> cases);
// A sentence.
std::string describe_storm(const RiskMap& map);

// HTML that needs no other file.
std::string risk_page(std::string_view title, std::span<const RiskCase> cases);

}  // namespace bough::app
