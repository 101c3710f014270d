// A shell's script only passes the line to `complete-line`, so it never needs to be renewed.

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "app/common/command.h"
#include "bake/bakes.h"
#include "core/error.h"
#include "core/text.h"
#include "sim/config/keys.h"
#include "sim/tree/species.h"

namespace bough::app {
namespace {

using Words = std::vector<std::string>;

Words split_at(const std::string& text, char separator) {
  Words words;
  std::istringstream stream(text);
  for (std::string word; std::getline(stream, word, separator);) {
    if (!word.empty()) words.push_back(word);
  }
  return words;
}

// Empty if any will do.
std::vector<std::string_view> values_of(const Key& key) {
  if (const auto* choice = std::get_if<Choice>(&key.target)) return choice->names;
  if (const auto* name = std::get_if<Name>(&key.target)) return name->known;
  if (const auto* names = std::get_if<NameList>(&key.target)) return names->known;
  if (std::holds_alternative<bool*>(key.target)) return {"true", "false"};
  return {};
}

// Keys, until `typed` holds a whole one; then its values.
Words settings_for(std::string_view typed) {
  const std::string_view prefix = typed.starts_with("sweep.") ? "sweep." : "";
  Words settings;
  Experiment specimen = specimen_experiment();
  for (const Section& section : sections_of(specimen)) {
    for (const Key& key : section.keys) {
      const std::string start = fmt::format("{}{}.{}=", prefix, section.name, key.name);
      for (const std::string_view value :
           typed.starts_with(start) ? values_of(key) : std::vector<std::string_view>{""})
        settings.push_back(start + std::string(value));
    }
  }
  return settings;
}

Words option_names(const Command& command) {
  Words names{"--help"};
  for (const Option& option : command.options) {
    for (const std::string& name : split_at(option.name, ',')) {
      if (name.starts_with("--")) names.push_back(name);
    }
  }
  return names;
}

// For the last of `words`. With none, the shell offers files.
Words candidates_for(const Words& words) {
  const std::vector<Command> commands = all_commands();
  Words found;
  if (words.size() == 2) {
    found = {"--help", "--version"};
    for (const Command& command : commands) {
      if (!command.summary.empty()) found.push_back(command.name);
    }
    return found;
  }
  const std::string& before = words[words.size() - 2];
  const auto command = std::ranges::find(commands, words[1], &Command::name);
  if (before == "--set") return settings_for(words.back());
  if (before == "--backend") return {"auto", "cpu", "cuda"};
  if (words.back().starts_with('-') && command != commands.end()) return option_names(*command);
  if (words.size() == 3 && before == "completion") return {"bash", "zsh"};
  if (words.size() == 3 && before == "species") {
    for (const std::string_view name : species_names()) found.emplace_back(name);
  }
  if (words.size() == 3 && before == "bake") {
    for (const BakeKind& kind : bake_kinds()) found.emplace_back(kind.name);
  }
  return found;
}

Exit complete_line(const Arguments& arguments) {
  Words words = split_at(arguments.input, ' ');
  if (arguments.input.ends_with(' ')) words.emplace_back();
  for (const std::string& word : words.size() > 1 ? candidates_for(words) : Words()) {
    if (word.starts_with(words.back())) fmt::print("{}\n", word);
  }
  return Exit::done;
}

Exit print_completion(const Arguments& arguments) {
  const std::vector<std::pair<std::string_view, std::string_view>> scripts{
#include "completion.inc"
  };
  for (const auto& [shell, script] : scripts) {
    if (shell != lower_case(arguments.input)) continue;
    fmt::print("{}", script);
    return Exit::done;
  }
  throw InputError(fmt::format("there is no completion for {}. Use bash or zsh", in_quotes(arguments.input)));
}

}  // namespace

Command completion_command() {
  return {"completion",
          "Print the script that lets a shell complete commands, options and keys",
          {{"SHELL", &Arguments::input, "bash or zsh", true}},
          print_completion,
          {"bough completion bash"}};
}

Command complete_line_command() {
  return {"complete-line", "", {{"LINE", &Arguments::input, "Up to the cursor", true}}, complete_line};
}

}  // namespace bough::app
