#pragma once

#include "app/common/common.h"
#include "sim/results/risk_cases.h"

namespace bough::app {

// A row for each case or set of draws, under a row of titles.
Rows risk_summary(std::span<const RiskCase> cases);
// What the summary's brackets mean; empty if nothing was drawn.
std::string describe_draws(std::span<const RiskCase> cases);
// A sentence.
std::string describe_storm(const RiskMap& map);

// HTML that needs no other file.
std::string risk_page(std::string_view title, std::span<const RiskCase> cases);

}  // namespace bough::app
