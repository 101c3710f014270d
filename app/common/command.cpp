#include "app/common/command.h"

#include <fmt/core.h>
#include <unistd.h>
#include <cmath>

namespace bough::app {
namespace {

std::string in_words(double seconds) {
  const auto whole = static_cast<long>(std::ceil(seconds));
  if (whole < 60) return fmt::format("{} s", whole);
  if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

}  // namespace

void Ticker::show(double done) {
  while (wanted_ && ticks_ < static_cast<int>(100 * done)) {
    ++ticks_;
    wanted_ = write(STDOUT_FILENO, ".", 1) == 1;
  }
}

ProgressBar::ProgressBar(bool wanted) : visible_(wanted && isatty(STDERR_FILENO) != 0) {}

ProgressBar::~ProgressBar() {
  if (visible_) std::fputs("\r\033[K", stderr);
}

void ProgressBar::show(double fraction) {
  ticker_.show(fraction);
  const double elapsed = watch_.seconds();
  // A resumed run starts part of the way along, and after a wait.
  if (!start_) start_ = {elapsed, fraction};
  if (!visible_ || elapsed < next_drawing_) return;
  next_drawing_ = elapsed + 0.2;
  constexpr int width = 40;
  const std::string filled(static_cast<int>(fraction * width), '#');
  const double spent = elapsed - start_->seconds;
  const double gained = fraction - start_->fraction;
  const std::string left = gained > 0 && spent > 1 ? in_words(spent * (1 - fraction) / gained) + " left" : "";
  fmt::print(stderr, "\r[{:.<{}}] {:3.0f} %  {}\033[K", filled, width, 100 * fraction, left);
}

}  // namespace bough::app
