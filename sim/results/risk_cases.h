#pragma once

#include "core/backend.h"
#include "sim/results/json.h"
#include "sim/run/input.h"
#include "sim/run/risk.h"

namespace bough {

// One case of a sweep, or the whole of an experiment that has none.
struct RiskCase {
  std::string name;
  std::vector<std::pair<std::string, std::string>> values;  // by the sweep's keys
  RiskMap map;
};

// All of an input's cases, each checked before any is run.
class RiskCases {
 public:
  explicit RiskCases(const Input& input);

  std::span<const Experiment> experiments() const { return experiments_; }
  std::span<const RiskStudy> studies() const { return studies_; }
  const std::vector<std::string>& warnings() const { return warnings_; }

  // `progress` is told the part that is done. Of several ranks, the first assesses and the others follow.
  std::vector<RiskCase> assess(Backend backend, const std::function<void(double)>& progress,
                               const Ranks& ranks = {}) const;
  void follow_assessment(Backend backend, const Ranks& ranks) const;
  // See identity_on_ranks().
  std::string identity(Backend backend) const;

 private:
  std::vector<RiskCase> assess_each(Backend backend, const std::function<void(double)>& progress,
                                    const Ranks& ranks) const;
  void add(RiskCase own, Experiment experiment);

  std::vector<RiskCase> cases_;
  std::vector<Experiment> experiments_;
  std::vector<RiskStudy> studies_;
  std::vector<std::string> warnings_;
};

Json risk_as_json(std::span<const RiskCase> cases, std::span<const std::string> warnings);

}  // namespace bough
