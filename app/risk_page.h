#pragma once

#include "app/common/common.h"
#include "sim/results/risk_cases.h"

namespace bough::app {

// A row for each case, under a row of titles.
Rows risk_summary(std::span<const RiskCase> cases);
// A sentence.
std::string describe_storm(const RiskMap& map);

// HTML that needs no other file.
std::string risk_page(std::string_view title, std::span<const RiskCase> cases);

}  // namespace bough::app
