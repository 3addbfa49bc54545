// Sorting, scanning, reducing and selecting, on every back end.
//
// Each takes arrays of one axis and any stride, of integers or floats. It waits for nothing on the host, can
// be captured, and leaves its input alone unless that is also its output.
#pragma once

#include <optional>
#include <utility>

#include "orochi_py/launch.hpp"

namespace oro::algorithms {

/// Ascending, NaN is last and -0.0 equals 0.0. Equal keys keep their order in both directions.
enum class Order : std::uint8_t { ascending, descending };
enum class Op : std::uint8_t { sum, min, max };

struct Options {
  StreamRef stream = {};
  /// Where the results go, in place of new buffers.
  std::optional<Buffer> out = std::nullopt, second_out = std::nullopt;
};

OROCHI_API Buffer sort(const Buffer& keys, Order order = Order::ascending, const Options& options = {});
/// The positions of the sorted keys, as int64.
OROCHI_API Buffer argsort(const Buffer& keys, Order order = Order::ascending, const Options& options = {});
/// A value has 1 to 16 bytes.
OROCHI_API std::pair<Buffer, Buffer> sort_pairs(const Buffer& keys, const Buffer& values,
                                                Order order = Order::ascending, const Options& options = {});

/// Of the type of `x`: integers wrap.
OROCHI_API Buffer scan(const Buffer& x, Op op = Op::sum, const Options& options = {});
/// It starts with the operation's identity.
OROCHI_API Buffer exclusive_scan(const Buffer& x, Op op = Op::sum, const Options& options = {});
/// One element, with no axes. It has the same bits on every run on one device.
OROCHI_API Buffer reduce(const Buffer& x, Op op = Op::sum, const Options& options = {});

/// A buffer as long as `x` that begins with the elements whose bool is set, and their count as an int64.
OROCHI_API std::pair<Buffer, Buffer> select(const Buffer& x, const Buffer& flags,
                                            const Options& options = {});

}  // namespace oro::algorithms

namespace oro::host {

/// An array that is borrowed as for a launch, for one call of an algorithm and for nothing else.
OROCHI_API Buffer borrowed_for_algorithms(const Argument::Array& array);

}  // namespace oro::host
