#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "app/common/command.h"
#include "app/common/common.h"
#include "core/error.h"
#include "core/text.h"
#include "sim/validation/validation.h"

namespace bough::app {
namespace {

std::vector<std::string_view> case_names() {
  std::vector<std::string_view> names;
  for (const ValidationCase& known : validation_cases()) names.push_back(known.name);
  return names;
}

std::vector<ValidationCase> chosen_cases(const std::vector<std::string>& wanted,
                                         const std::filesystem::path& data) {
  std::vector<ValidationCase> all = validation_cases();
  if (wanted.empty()) {
    std::erase_if(all, [&](const ValidationCase& known) { return data.empty() && !known.needs.empty(); });
    return all;
  }
  std::vector<ValidationCase> chosen;
  for (const std::string& name : wanted) {
    const auto found = std::ranges::find(all, lower_case(name), &ValidationCase::name);
    if (found == all.end()) {
      const auto meant = nearest_word(name, case_names());
      throw InputError(fmt::format("there is no case {}. {}The cases are {}", in_quotes(name),
                                   meant ? fmt::format("Did you mean {}? ", in_quotes(*meant)) : "",
                                   fmt::join(case_names(), ", ")));
    }
    if (data.empty() && !found->needs.empty()) {
      throw InputError(
          fmt::format("the case {} needs {}, which is not Bough's to ship. Give its folder with --data; "
                      "docs/validation-wind.md says what it is",
                      found->name, found->needs));
    }
    chosen.push_back(*found);
  }
  return chosen;
}

// A case that blows up has failed, but the others still run.
Findings run_case(const ValidationCase& known, Trial trial, bool show_progress) {
  ProgressBar bar(show_progress);
  trial.progress = [&](double done) { bar.show(done); };
  try {
    return known.run(trial);
  } catch (const Divergence& divergence) {
    return {fmt::format("The run diverged: {}.", divergence.what()),
            {absolute_check("finished", 1, 0, "", 0)}};
  }
}

void print_findings(std::string_view name, const Findings& findings, double seconds) {
  fmt::print("{} ({:.1f} s)\n{}\n", name, seconds, wrapped(findings.method, "  "));
  Rows rows{{"", "", "expected", "got", "error", "bound"}};
  for (const Check& check : findings.checks) {
    const char* verdict = check.passed() ? "passed" : "FAILED";
    rows.push_back({check.name, check.unit, fmt::format("{:.6g}", check.expected),
                    fmt::format("{:.6g}", check.got), fmt::format("{:.2g}", check.error),
                    check.bound ? fmt::format("{:.2g}", *check.bound) : "-",
                    check.bound ? verdict : "reported"});
  }
  print_table(rows, 2);
  fmt::print("\n");
  std::fflush(stdout);
}

Json as_json(std::string_view case_name, const Check& check) {
  Json entry{{"name", fmt::format("{}.{}", case_name, check.name)},
             {"case", case_name},
             {"expected", check.expected},
             {"got", check.got},
             {"unit", check.unit},
             {"error", check.error}};
  if (check.bound) entry.update({{"bound", *check.bound}, {"passed", check.passed()}});
  return entry;
}

Exit validate(const Arguments& arguments) {
  const std::vector<ValidationCase> cases = chosen_cases(arguments.names, arguments.input);
  const Trial trial{choose_backend(arguments), arguments.quick, arguments.input};
  Json result{{"cases", Json::array()}, {"comparisons", Json::array()}, {"methods", Json::object()}};
  int failures = 0;
  for (const ValidationCase& known : cases) {
    const Stopwatch watch;
    const Findings findings = run_case(known, trial, !arguments.quiet);
    if (!arguments.json) print_findings(known.name, findings, watch.seconds());
    result["methods"][std::string(known.name)] = findings.method;
    for (const Check& check : findings.checks) {
      result[check.bound ? "cases" : "comparisons"].push_back(as_json(known.name, check));
      failures += check.passed() ? 0 : 1;
    }
  }
  if (arguments.json) {
    print_json(result);
  } else if (!result["cases"].empty()) {
    fmt::print("{} of {} checks passed.\n", std::ssize(result["cases"]) - failures, result["cases"].size());
  }
  return failures == 0 ? Exit::done : Exit::failed;
}

}  // namespace

Command validate_command() {
  return {"validate",
          "Run cases whose answers are known, and print the errors",
          {{"CASE", &Arguments::names, fmt::format("By default all: {}", fmt::join(case_names(), ", "))},
           {"--quick", &Arguments::quick, "Coarser or shorter versions, with the same bounds"},
           {"--data", &Arguments::input, "The folder of askervein.asc. Without it, that case is left out"},
           backend_option(),
           threads_option(),
           json_option(),
           quiet_option()},
          validate,
          {"bough validate --quick"}};
}

}  // namespace bough::app
