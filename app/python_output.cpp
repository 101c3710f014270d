// The Python package draws in memory, and hands the bytes to these two to be written as any output is.

#include <fmt/core.h>

#include <algorithm>
#include <iostream>
#include <nlohmann/json.hpp>

#include "app/sweep/task.h"
#include "core/checksum.h"
#include "core/error.h"
#include "sim/record/output_claim.h"

namespace bough::app {
namespace {

constexpr const char* report_manifest = "report.json";

// A line of JSON with each file's size by its name, and then their bytes in that order.
FileSet files_from_standard_input() {
  std::string line;
  std::getline(std::cin, line);
  const Json sizes = Json::parse(line);
  FileSet files;
  for (const auto& size : sizes.items()) {
    std::string& bytes = files[size.key()] = std::string(size.value().get<std::size_t>(), '\0');
    if (!std::cin.read(bytes.data(), std::ssize(bytes))) throw RunError(size.key() + ": it was cut short");
  }
  return files;
}

FileChecksums files_of_earlier_report(const std::filesystem::path& folder) {
  OutputClaim::clear_abandoned_drafts(folder);
  Json report = read_json(folder / report_manifest);
  if (!report.contains("report_format_version")) return {};
  FileChecksums files{{report_manifest, ""}, {"index.html", ""}};
  const auto add = [&](const char* kind, std::initializer_list<const char*> endings) {
    for (const Json& name : report[kind]) {
      for (const char* ending : endings)
        files[fmt::format("{}/{}.{}", kind, name.get<std::string>(), ending)];
    }
  };
  add("figures", {"pdf", "png"});
  add("tables", {"csv", "md", "tex"});
  for (const auto& file : report["sha256"].items()) files[file.key()] = file.value();
  return files;
}

Exit write_report(const Arguments& arguments) {
  const FolderOutput output{{arguments.output, arguments.force, Inputs::of(arguments.input)},
                            "report",
                            files_of_earlier_report(arguments.output)};
  require_writable(output, "index.html");
  if (arguments.dry_run) return Exit::done;
  FileSet files = files_from_standard_input();
  Json manifest = Json::parse(files.extract(report_manifest).mapped());
  for (const auto& [name, bytes] : files) manifest["sha256"][name] = sha256_of_text(bytes);
  files[report_manifest] = json_text(manifest);
  std::ranges::for_each(write_together(output, files), warn);
  return Exit::done;
}

Exit write_figure(const Arguments& arguments) {
  Output output = checked_output(arguments);
  output.inputs.add_recording(arguments.input);
  for (const auto& [name, bytes] : files_from_standard_input()) write_whole(output, bytes);
  return Exit::done;
}

}  // namespace

Command write_report_command() {
  return {"write-report",
          "",
          {{"INPUT", &Arguments::input, "The recording or the sweep that it is of", true},
           {"-o,--output", &Arguments::output, "The folder", true},
           {"--dry-run", &Arguments::dry_run, "Only check that it may be written"},
           force_option()},
          write_report};
}

Command write_figure_command() {
  return {"write-figure",
          "",
          {{"RUN", &Arguments::input, "The recording that it is of", true},
           {"-o,--output", &Arguments::output, "The file", true},
           force_option()},
          write_figure};
}

}  // namespace bough::app
