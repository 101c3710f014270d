#include "render/gl/context.h"

#include <dlfcn.h>
#include <epoxy/egl.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <vector>

#include "core/error.h"

namespace bough::gl {
namespace {

// Epoxy would abort the program without them.
bool has_libraries() {
  const auto loads = [](const char* name) { return dlopen(name, RTLD_LAZY | RTLD_LOCAL) != nullptr; };
  return loads("libEGL.so.1") && (loads("libGL.so.1") || loads("libOpenGL.so.0"));
}

// GPUs come first.
std::vector<EGLDisplay> candidate_displays() {
  std::vector<EGLDisplay> displays;
  const auto has = [](const char* extension) { return epoxy_has_egl_extension(EGL_NO_DISPLAY, extension); };
  std::array<EGLDeviceEXT, 16> devices{};
  EGLint count = 0;
  if (has("EGL_EXT_platform_device")) eglQueryDevicesEXT(devices.size(), devices.data(), &count);
  displays.reserve(count + 1);
  for (EGLint n = 0; n < count; ++n)
    displays.push_back(eglGetPlatformDisplayEXT(EGL_PLATFORM_DEVICE_EXT, devices[n], nullptr));
  if (has("EGL_MESA_platform_surfaceless"))
    displays.push_back(eglGetPlatformDisplayEXT(EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY, nullptr));
  return displays;
}

}  // namespace

HeadlessContext::HeadlessContext() {
  if (has_libraries() &&
      std::ranges::any_of(candidate_displays(), [this](EGLDisplay one) { return start_on(one); }))
    return;
  if (found_a_driver_) throw RunError(advice_on_old_driver());
  throw RunError(
      "drawing without a display needs EGL and a driver for it, and none was found. Install the GPU's "
      "driver, or to draw in software, Debian's libegl1, libegl-mesa0, libgl1 and libgl1-mesa-dri");
}

bool HeadlessContext::start_on(void* display) {
  if (display == EGL_NO_DISPLAY || eglInitialize(display, nullptr, nullptr) == EGL_FALSE) return false;
  found_a_driver_ = true;
  // clang-format off
  constexpr std::array<EGLint, 7> wanted{
    EGL_CONTEXT_MAJOR_VERSION, major_version,
    EGL_CONTEXT_MINOR_VERSION, minor_version,
    EGL_CONTEXT_OPENGL_PROFILE_MASK, EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT,
    EGL_NONE};
  // clang-format on
  eglBindAPI(EGL_OPENGL_API);
  EGLContext context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, wanted.data());
  if (context == EGL_NO_CONTEXT ||
      eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context) == EGL_FALSE) {
    eglTerminate(display);
    return false;
  }
  display_ = display;
  context_ = context;
  return true;
}

HeadlessContext::~HeadlessContext() {
  eglMakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
  eglDestroyContext(display_, context_);
  eglTerminate(display_);
}

HeadlessContext::Current::Current(const HeadlessContext& context) : display_(context.display_) {
  eglBindAPI(EGL_OPENGL_API);
  if (eglMakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, context.context_) == EGL_FALSE)
    throw RunError("OpenGL's context has been lost, or is in use on another thread");
}

HeadlessContext::Current::~Current() {
  eglMakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
}

std::string advice_on_old_driver() {
  return fmt::format(
      "drawing needs OpenGL {}.{} or later, which this driver does not offer. Update it, or draw in "
      "software: install Mesa (Debian's libgl1-mesa-dri) and set LIBGL_ALWAYS_SOFTWARE=1. `bough run` needs "
      "no OpenGL",
      major_version, minor_version);
}

std::string renderer_name() { return reinterpret_cast<const char*>(glGetString(GL_RENDERER)); }

bool is_software() {
  const std::string name = renderer_name();
  return std::ranges::any_of(std::array{"llvmpipe", "softpipe", "SwiftShader", "Software"},
                             [&](const char* word) { return name.find(word) != std::string::npos; });
}

void finish() {
  glFinish();
  const GLenum error = glGetError();
  if (error == GL_OUT_OF_MEMORY)
    throw RunError("OpenGL ran out of memory. Lower view.quality or the picture's size");
  if (error != GL_NO_ERROR) throw RunError(fmt::format("OpenGL failed with error {:#06x}", error));
}

}  // namespace bough::gl
