#pragma once

#include "sim/import/wind/measured_wind.h"
#include "tests/core/input_error.h"
#include "tests/support/files.h"

namespace bough::test {

inline MeasuredWind read_wind(std::string_view text, const WindOptions& options = {}) {
  const ScratchFolder folder;
  return read_measured_wind(folder.write("mast.csv", text), options);
}

inline std::string wind_refusal(std::string_view text, const WindOptions& options = {}) {
  return refusal_of([&] { read_wind(text, options); });
}

}  // namespace bough::test
