// meshoptimizer does the work, but for version 1 of the attribute codec and the colour filter, which are
// newer than Debian 12's library. Those follow appendices A and B of KHR_meshopt_compression.

#include "sim/import/trees/gltf_file.h"

#include <meshoptimizer.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <vector>

namespace bough {
namespace {

class AttributeDecoder {
 public:
  explicit AttributeDecoder(const MeshoptStream& stream) : stream_(stream), channels_(stream.stride / 4) {}

  bool decode(char* out) {
    constexpr std::size_t shortest_tail = 24;
    const std::string_view bytes = stream_.bytes;
    const std::size_t stride = stream_.stride;
    const std::size_t tail = std::max(stride + channels_, shortest_tail);
    if (bytes.size() <= tail) return false;
    rest_ = bytes.substr(1, bytes.size() - 1 - tail);
    const std::string_view modes = bytes.substr(bytes.size() - channels_);
    if (!std::ranges::all_of(modes, [](unsigned char mode) { return mode < 2 || mode % 16 == 2; }))
      return false;
    std::vector<std::uint32_t> values(channels_);
    std::memcpy(values.data(), modes.data() - stride, stride);

    const std::size_t block = std::min(8192 / stride / group * group, longest_block);
    for (std::size_t first = 0; first < stream_.count && !is_short_; first += block) {
      const std::size_t count = std::min(block, stream_.count - first);
      const std::string controls = take(channels_);
      for (std::size_t channel = 0; channel < channels_; ++channel) {
        const Deltas deltas = take_channel(controls[channel], count);
        for (std::size_t n = 0; n < count; ++n) {
          values[channel] = changed(values[channel], deltas[n], modes[channel]);
          std::memcpy(out + (first + n) * stride + 4 * channel, &values[channel], 4);
        }
      }
    }
    return rest_.empty() && !is_short_;
  }

 private:
  static constexpr std::size_t group = 16, longest_block = 256;
  using Deltas = std::array<std::uint32_t, longest_block>;

  // Zeros, past the end.
  std::string take(std::size_t count) {
    std::string bytes(rest_.substr(0, count));
    rest_.remove_prefix(bytes.size());
    is_short_ = is_short_ || bytes.size() < count;
    bytes.resize(count);
    return bytes;
  }

  // A value of all ones stands for a whole byte, which follows the group.
  std::string take_group(unsigned bits) {
    if (bits == 8) return take(group);
    std::string bytes(group, '\0');
    const std::string packed = take(group * bits / 8);
    const unsigned all_ones = (1U << bits) - 1;
    for (unsigned n = 0; n < group && bits > 0; ++n) {
      const unsigned shift = bits == 1 ? n % 8 : 8 - bits - n * bits % 8;
      const unsigned value = static_cast<unsigned char>(packed[n * bits / 8]) >> shift & all_ones;
      bytes[n] = value == all_ones ? take(1).front() : static_cast<char>(value);
    }
    return bytes;
  }

  // One byte of each element of a block.
  std::string take_bytes(unsigned control, std::size_t count) {
    constexpr std::array<unsigned, 5> widths{0, 1, 2, 4, 8};
    if (control == 3) return take(count);
    std::string bytes;
    if (control == 2) return bytes.assign(count, '\0');
    const std::size_t groups = (count + group - 1) / group;
    const std::string header = take((groups + 3) / 4);
    for (std::size_t n = 0; n < groups; ++n)
      bytes += take_group(widths[control + (static_cast<unsigned char>(header[n / 4]) >> 2 * (n % 4) & 3U)]);
    return bytes;
  }

  Deltas take_channel(unsigned char controls, std::size_t count) {
    Deltas deltas{};
    for (unsigned byte = 0; byte < 4; ++byte) {
      const std::string bytes = take_bytes(controls >> 2 * byte & 3U, count);
      for (std::size_t n = 0; n < count; ++n)
        deltas[n] |= std::uint32_t{static_cast<unsigned char>(bytes[n])} << 8 * byte;
    }
    return deltas;
  }

  // Modes 0 and 1 add zigzag differences to fields of one and two bytes.
  static std::uint32_t changed(std::uint32_t value, std::uint32_t delta, unsigned char mode) {
    if (mode % 16 == 2) return value ^ std::rotr(delta, mode / 16);
    const unsigned bits = mode == 0 ? 8 : 16;
    const std::uint32_t field = (1U << bits) - 1;
    std::uint32_t result = 0;
    for (unsigned shift = 0; shift < 32; shift += bits) {
      const std::uint32_t zigzag = delta >> shift & field;
      const std::uint32_t sum = (value >> shift) + (zigzag % 2 == 0 ? zigzag / 2 : ~(zigzag / 2));
      result |= (sum & field) << shift;
    }
    return result;
  }

  const MeshoptStream& stream_;
  std::size_t channels_;  // of four bytes
  std::string_view rest_;
  bool is_short_ = false;
};

// From YCoCg. The highest bit of the alpha tells how many bits each part has.
template <class Unsigned>
void undo_colour_filter(std::string& bytes) {
  constexpr double full = std::numeric_limits<Unsigned>::max();
  std::array<Unsigned, 4> parts{};
  for (std::size_t at = 0; at < bytes.size(); at += sizeof parts) {
    std::memcpy(parts.data(), &bytes[at], sizeof parts);
    const auto as_signed = [](int part) { return part > full / 2 ? part - full - 1 : part; };
    const double luma = parts[0];
    const double orange = as_signed(parts[1]);
    const double green = as_signed(parts[2]);
    const unsigned range = 2 * std::bit_floor(parts[3] | 1U) - 1;
    const unsigned alpha = parts[3] & range / 2;
    const std::array<double, 4> colour{luma + orange - green, luma + green, luma - orange - green,
                                       2.0 * alpha + alpha % 2};
    std::ranges::transform(colour, parts.begin(), [&](double part) {
      return static_cast<Unsigned>(std::lround(std::clamp(part * full / range, 0.0, full)));
    });
    std::memcpy(&bytes[at], parts.data(), sizeof parts);
  }
}

bool undo_filter(const MeshoptStream& stream, std::string& bytes) {
  const auto& [packed, count, stride, mode, filter] = stream;
  if (filter == "OCTAHEDRAL" && stride <= 8) {
    meshopt_decodeFilterOct(bytes.data(), count, stride);
  } else if (filter == "QUATERNION" && stride == 8) {
    meshopt_decodeFilterQuat(bytes.data(), count, stride);
  } else if (filter == "EXPONENTIAL") {
    meshopt_decodeFilterExp(bytes.data(), count, stride);
  } else if (filter == "COLOR" && stride <= 8) {
    (stride == 4 ? undo_colour_filter<std::uint8_t> : undo_colour_filter<std::uint16_t>)(bytes);
  } else {
    return filter == "NONE";
  }
  return true;
}

// The library only asserts these.
bool keeps_the_rules(const MeshoptStream& stream) {
  constexpr std::size_t best_ratio = 1024;  // a control byte for a block of one channel
  const auto& [packed, count, stride, mode, filter] = stream;
  if (stride == 0 || stride > 256 || count == 0 || count * stride > best_ratio * packed.size()) return false;
  if (mode == "ATTRIBUTES") return stride % 4 == 0;
  return (stride == 2 || stride == 4) && filter == "NONE" &&
         (mode == "INDICES" || (mode == "TRIANGLES" && count % 3 == 0));
}

}  // namespace

std::optional<std::string> unpack_meshopt(const MeshoptStream& stream) {
  if (!keeps_the_rules(stream)) return std::nullopt;
  const auto& [packed, count, stride, mode, filter] = stream;
  std::string bytes(count * stride, '\0');
  const auto by = [&](int (*decode)(void*, std::size_t, std::size_t, const unsigned char*, std::size_t)) {
    return decode(bytes.data(), stream.count, stream.stride,
                  reinterpret_cast<const unsigned char*>(stream.bytes.data()), stream.bytes.size()) == 0;
  };
  bool is_sound = false;
  if (mode == "TRIANGLES") {
    is_sound = by(meshopt_decodeIndexBuffer);
  } else if (mode == "INDICES") {
    is_sound = by(meshopt_decodeIndexSequence);
  } else {
    is_sound = packed.starts_with('\xa1') ? AttributeDecoder(stream).decode(bytes.data())
                                          : by(meshopt_decodeVertexBuffer);
  }
  return is_sound && undo_filter(stream, bytes) ? std::optional(std::move(bytes)) : std::nullopt;
}

}  // namespace bough
