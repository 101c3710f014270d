#pragma once

#include <string>

namespace bough::gl {

// Everything is drawn with OpenGL 3.3's core profile.
inline constexpr int major_version = 3, minor_version = 3;

// An OpenGL context that needs no display: on a GPU if EGL finds one, and otherwise in software. It is
// current on this thread while it lives. Throws a RunError that says what to install.
class HeadlessContext {
 public:
  HeadlessContext();
  ~HeadlessContext();
  HeadlessContext(const HeadlessContext&) = delete;
  HeadlessContext& operator=(const HeadlessContext&) = delete;

  // Makes it current on this thread, and afterwards on none, so that threads can take turns.
  class Current {
   public:
    explicit Current(const HeadlessContext& context);
    ~Current();
    Current(const Current&) = delete;
    Current& operator=(const Current&) = delete;

   private:
    void* display_;
  };

 private:
  bool start_on(void* display);

  void *display_ = nullptr, *context_ = nullptr;
  bool found_a_driver_ = false;
};

// For a driver that has no such context.
std::string advice_on_old_driver();

// Of the current context.
std::string renderer_name();
bool is_software();
// Waits for all that was asked of it. Throws a RunError if any of that failed.
void finish();

}  // namespace bough::gl
