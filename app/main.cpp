#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <csignal>

#include "app/batch/batch.h"
#include "app/common/workers.h"
#include "core/cpu.h"
#include "core/error.h"
#include "core/mpi.h"
#include "core/text.h"
#include "sim/version.h"

namespace bough::app {

std::vector<Command> all_commands() {
  return {init_command(),          run_command(),           view_command(),         render_command(),
          compare_command(),       fit_command(),           sweep_command(),        report_command(),
          inspect_command(),       modes_command(),         export_command(),       bake_command(),
          check_command(),         scatter_command(),       risk_command(),         calibrate_command(),
          survey_command(),        validate_command(),      recover_command(),      species_command(),
          keys_command(),          completion_command(),    sweep_task_command(),   sweep_summary_command(),
          complete_line_command(), write_report_command(),  write_figure_command(), survey_file_command(),
          read_table_command(),    as_task(bake_command()), as_task(fit_command()), sweep_submit_command(),
          choose_backend_command()};
}

namespace {

struct OptionAdder {
  CLI::App& parser;
  const Option& option;
  Arguments& arguments;

  CLI::Option* operator()(bool Arguments::* flag) const {
    return parser.add_flag(option.name, arguments.*flag, option.help);
  }
  CLI::Option* operator()(int Arguments::* count) const {
    return parser.add_option(option.name, arguments.*count, option.help)
        ->check(CLI::Range(1, 1024))
        ->option_text("N");
  }
  CLI::Option* operator()(std::optional<double> Arguments::* seconds) const {
    const auto keep = [&value = arguments.*seconds](double given) { value = given; };
    return parser.add_option_function<double>(option.name, keep, option.help)->option_text("S");
  }
  CLI::Option* operator()(std::string Arguments::* text) const {
    return parser.add_option(option.name, arguments.*text, option.help);
  }
  CLI::Option* operator()(std::vector<std::string> Arguments::* list) const {
    // As a vector, CLI11 would split "[a,b]" and swallow the words that follow.
    const auto keep = [&texts = arguments.*list](const CLI::results_t& given) {
      texts = given;
      return true;
    };
    CLI::Option* added = parser.add_option(option.name, keep, option.help)
                             ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    return added->get_positional() ? added->expected(0, -1)->allow_extra_args() : added->type_name("TEXT");
  }
};

void require_known_command(const std::vector<Command>& commands, std::string_view word) {
  std::vector<std::string_view> names;
  names.reserve(commands.size());
  for (const Command& command : commands) names.emplace_back(command.name);
  if (word.starts_with('-') || std::ranges::count(names, word) > 0) return;
  const auto meant = nearest_word(word, names);
  throw InputError(
      fmt::format("{} is not a command. {}", in_quotes(word),
                  meant ? fmt::format("Did you mean {}?", in_quotes(*meant)) : "`bough --help` lists them"));
}

Exit dispatch(int argc, char** argv) {
  const std::vector<Command> commands = all_commands();
  Arguments arguments;
  CLI::App program("Bough, a wind tunnel for trees.", "bough");
  program.set_version_flag("--version", fmt::format("bough {}", version()));
  program.require_subcommand(1);
  program.footer(
      "Start with `bough init`. `bough COMMAND --help` gives a command's options, and an example.");
  for (const Command& command : commands) {
    CLI::App& parser = *program.add_subcommand(command.name, command.summary);
    if (command.summary.empty()) parser.group("");
    parser.footer(fmt::format("Example{}:\n  {}", command.examples.size() > 1 ? "s" : "",
                              fmt::join(command.examples, "\n  ")));
    for (const Option& option : command.options)
      std::visit(OptionAdder{parser, option, arguments}, option.target)->required(option.required);
  }
  if (argc < 2) {
    fmt::print(stderr, "{}", program.help());
    return Exit::bad_input;
  }
  require_known_command(commands, argv[1]);
  try {
    program.parse(argc, argv);
  } catch (const CLI::Success& request) {
    program.exit(request);
    return Exit::done;
  } catch (const CLI::ParseError& error) {
    throw InputError(fmt::format("{}. See `bough {}--help`", error.what(),
                                 argv[1][0] == '-' ? "" : argv[1] + std::string(" ")));
  }
  const std::string name = program.get_subcommands().front()->get_name();
  // A sweep's --threads is for each of its cases, and a folder's for each of its plants.
  const bool is_batch =
      name == "sweep" || name == "sweep-submit" || (name == "bake" && is_folder_of_plants(arguments.input));
  if (arguments.threads > 0 && !is_batch) cpu::set_thread_count(arguments.threads);
  const Command& command = *std::ranges::find(commands, name, &Command::name);
  if (mpi::ranks_led() > 1 && !arguments.output.empty() && !command.summary.empty() && name != "run" &&
      name != "risk")
    warn(fmt::format("only `run` and `risk` share their work among ranks. Each rank does all of this `{}`",
                     name));
  return command.action(arguments);
}

Exit fail(Exit status, const char* message) {
  std::fprintf(stderr, "error: %s\n", message);
  return status;
}

Exit run_program(int argc, char** argv) noexcept {
  // A limit on a file's size is then a failed write like any other.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    const Exit status = dispatch(argc, argv);
    return std::fflush(stdout) == 0
               ? status
               : fail(Exit::failed, "the result could not be written to standard output");
  } catch (const InputError& error) {
    return fail(Exit::bad_input, error.what());
  } catch (const std::bad_alloc&) {
    return fail(Exit::failed, "the machine ran out of memory");
  } catch (const std::exception& error) {
    return fail(Exit::failed, error.what());
  }
}

}  // namespace
}  // namespace bough::app

int main(int argc, char** argv) { return static_cast<int>(bough::app::run_program(argc, argv)); }
