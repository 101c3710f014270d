#pragma once

// How the commands show the cheap models and their fits.

#include "app/common/common.h"
#include "sim/fit/fit.h"

namespace bough::app {

// "-" for no value.
std::string shown(const std::optional<double>& value, const char* pattern);
std::string percent(const std::optional<double>& ratio);

// A companion is shown under its model in a table, and inside it in JSON.
std::string row_name(std::string_view model);
Json& model_entry(Json& models, std::string_view model);

// Those that are keys of the experiment file.
Json declared_as_json(std::string_view model, const Parameters& parameters);

Json fit_as_json(const Fit& fit);
void print_fit(const Fit& fit);

}  // namespace bough::app
