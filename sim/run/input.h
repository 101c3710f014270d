#pragma once

// The file that a command is given, with its settings as for --set.

#include <span>

#include "sim/config/experiment.h"

namespace bough {

struct Input {
  std::string file;
  std::span<const std::string> settings;

  // As the settings have them.
  WindSection wind_settings() const;
  // Whether the file is itself a wind record, read as the settings say.
  bool is_wind_record() const;
  // For what needs trees: says what the record is, and how to use it.
  [[noreturn]] void refuse_wind_record() const;
  // Refuses a recording, a fit or a wind record.
  void require_experiment() const;
  // After that.
  Experiment experiment() const;
};

}  // namespace bough
