#include "fluid/line_transform.h"

#include <cmath>
#include <stdexcept>

#include "fluid/tiled_transform.h"

namespace bough {
namespace {

template <int... Radix>
constexpr std::array<int, sizeof...(Radix)> listed(std::integer_sequence<int, Radix...> /*radices*/) {
  return {Radix...};
}

// The fewest passes, since each takes the plane through the cache; and of those, the smallest butterflies.
// Empty when the length has a prime factor above 7.
std::vector<int> radices_of(int length, int largest = largest_radix) {
  std::vector<int> best;
  for (const int radix : listed(Radices{})) {
    if (radix > largest || length % radix != 0) continue;
    if (radix == length) return {radix};
    std::vector<int> radices = radices_of(length / radix, radix);
    if (radices.empty()) continue;
    radices.insert(radices.begin(), radix);
    if (best.empty() || radices.size() <= best.size()) best = radices;
  }
  return best;
}

Complex clockwise(double turns) {
  return {static_cast<float>(std::cos(2 * pi * turns)), static_cast<float>(-std::sin(2 * pi * turns))};
}

// Where decimation in frequency leaves a frequency: at its digits reversed.
int place_of_frequency(int frequency, int length, const std::vector<int>& radices) {
  int place = 0;
  for (const int radix : radices) {
    length /= radix;
    place += frequency % radix * length;
    frequency /= radix;
  }
  return place;
}

}  // namespace

int transformable_count(int cells) {
  int count = max(2, cells + cells % 2);
  while (radices_of(count).empty()) count += 2;
  return count;
}

LineTransform::LineTransform(Backend backend, int length, bool periodic)
    : length_(length), eigenvalues_(length) {
  if (transformable_count(length) != length)
    throw std::invalid_argument("a grid's side cannot be transformed");
  const std::vector<int> radices =
      radices_of(length, backend == Backend::cuda ? largest_gpu_radix : largest_radix);

  // A cosine transform is the Fourier transform of the even rows followed by the odd ones backward.
  // The tables hold that order, so the data never move.
  const auto row_of = [&](int place) {
    return periodic ? place : 2 * place < length ? 2 * place : 2 * (length - 1 - place) + 1;
  };

  int block = length;
  for (const int radix : radices) {
    const int spacing = block / radix;
    std::vector<Leg> legs;
    for (int start = 0; start < length; start += block) {
      for (int offset = 0; offset < spacing; ++offset) {
        for (int n = 0; n < radix; ++n) {
          legs.push_back({row_of(start + offset + n * spacing), clockwise(1.0 * offset * n / block)});
        }
      }
    }
    passes_.push_back({radix, roots_of(radix), {backend, legs}});
    block = spacing;
  }

  const auto row_of_mode = [&](int mode) { return row_of(place_of_frequency(mode, length, radices)); };
  std::vector<MirrorPair> pairs;
  for (int mode = 1; 2 * mode < length; ++mode) {
    pairs.push_back(
        {row_of_mode(mode), row_of_mode(length - mode), clockwise(periodic ? 0 : 0.25 * mode / length)});
  }
  pairs_ = {backend, pairs};
  for (int mode = 0; mode < length; ++mode) {
    eigenvalues_[row_of_mode(mode)] = -square(2 * std::sin((periodic ? pi : pi / 2) * mode / length));
  }
}

std::size_t LineTransform::bytes_for(int length) {
  return sizeof(Leg) * length * radices_of(length, largest_gpu_radix).size() +
         sizeof(MirrorPair) * (length / 2);
}

template <bool Inverse>
void LineTransform::run(const Pass& pass, const PlaneBatch& batch, const ComplexLines& lines) const {
  const auto run_if = [&]<int Radix>() {
    if (pass.radix != Radix) return;
    const Butterflies<Radix, Inverse> kernel{lines, pass.legs.data(), pass.roots};
    if constexpr (Radix > largest_gpu_radix) {
      batch.run_on_cpu(lines.half, length_ / Radix, kernel);
    } else {
      batch.run(lines.half, length_ / Radix, kernel);
    }
  };
  [&]<int... Radix>(std::integer_sequence<int, Radix...>) {
    (run_if.template operator()<Radix>(), ...);
  }(Radices{});
}

bool LineTransform::is_tiled(const PlaneBatch& batch) const {
  return batch.backend() == Backend::cuda && length_ <= most_tile_pairs;
}

template <bool Inverse>
void LineTransform::run_in_tiles(const PlaneBatch& batch, const View<float>& lines, bool are_rows,
                                 const View<float>& modes, int columns) const {
  using Kernel = TransformTiles<Inverse>;
  Kernel kernel{lines, modes, are_rows, length_, columns / 2, Kernel::width_bits_for(length_, columns / 2)};
  for (const auto& [radix, roots, legs] : passes_)
    kernel.passes.at(kernel.pass_count++) = {radix, length_ / radix, legs.data()};
  kernel.mirrors = pairs_.data();
  cuda::launch({kernel.tiles(), 1, batch.count()}, kernel);
}

void LineTransform::forward_from_rows(const PlaneBatch& batch, const View<float>& rows,
                                      const View<float>& modes, int columns) const {
  if (is_tiled(batch)) return run_in_tiles<false>(batch, rows, true, modes, columns);
  batch.transpose(columns, length_, rows, modes);
  forward(batch, modes, columns);
}

void LineTransform::inverse_into_rows(const PlaneBatch& batch, const View<float>& modes,
                                      const View<float>& rows, int columns) const {
  if (is_tiled(batch)) return run_in_tiles<true>(batch, rows, true, modes, columns);
  inverse(batch, modes, columns);
  batch.transpose(length_, columns, modes, rows);
}

void LineTransform::forward(const PlaneBatch& batch, const View<float>& planes, int columns) const {
  if (is_tiled(batch)) return run_in_tiles<false>(batch, planes, false, planes, columns);
  const ComplexLines lines{planes, columns / 2};
  for (const Pass& pass : passes_) run<false>(pass, batch, lines);
  batch.run(lines.half, static_cast<int>(pairs_.size()), SeparateLines<false>{lines, pairs_.data()});
}

void LineTransform::inverse(const PlaneBatch& batch, const View<float>& planes, int columns) const {
  if (is_tiled(batch)) return run_in_tiles<true>(batch, planes, false, planes, columns);
  const ComplexLines lines{planes, columns / 2};
  batch.run(lines.half, static_cast<int>(pairs_.size()), SeparateLines<true>{lines, pairs_.data()});
  for (auto n = passes_.size(); n-- > 0;) run<true>(passes_[n], batch, lines);
}

}  // namespace bough
