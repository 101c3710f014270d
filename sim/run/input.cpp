#include "sim/run/input.h"

#include <fmt/core.h>

#include "core/error.h"
#include "sim/config/experiment_file.h"
#include "sim/fit/fit.h"
#include "sim/import/wind/measured_wind.h"
#include "sim/record/recording.h"

namespace bough {

void Input::require_experiment() const {
  if (is_fit_file(file)) {
    throw InputError(file + ": this needs an experiment or a tree file, not a fit. Name that in compare.fit");
  }
  if (Recording::looks_like_one(file)) {
    throw InputError(file +
                     ": this needs an experiment or a tree file, not a recording. To repeat a run, "
                     "save its experiment with `bough inspect RUN.h5 --config`");
  }
  if (is_wind_record()) refuse_wind_record();
}

WindSection Input::wind_settings() const { return parse_experiment("", file, settings).wind; }

bool Input::is_wind_record() const {
  if (is_experiment_file(file)) return false;
  // Beside wind.file, the keys for columns describe that file, and not the input.
  const WindSection wind = wind_settings();
  return looks_like_measured_wind(file, wind.file.empty() ? wind.reading : WindOptions{});
}

void Input::refuse_wind_record() const {
  throw InputError(fmt::format(
      "{0}: this is a wind record, and has no tree. Give a tree or an experiment, with --set wind.file={0}. "
      "`bough inspect` shows the record's facts",
      file));
}

Experiment Input::experiment() const {
  require_experiment();
  return read_experiment(file, settings);
}

}  // namespace bough
