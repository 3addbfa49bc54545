// Scans, reductions and selections.
#include "algorithms/call.hpp"
#include "orochi_py/errors.hpp"

namespace oro::algorithms {
namespace {

/// The memory of a Chain of tiles.h, which one tile does without.
Buffer chain_for(const Call& call, std::uint64_t tiles) {
  constexpr std::uint64_t slot_words = 16;
  return call.cleared(tiles == 1 ? 0 : (tiles + 1) * slot_words, word_dtype(8));
}

Variant variant_of(const Call& call, const Buffer& x, Op op) {
  return {call.shapes(), x.dtype(), static_cast<std::uint32_t>(op)};
}

void scan_on_host(const Call& call, const Buffer& x, const Buffer& out, Op op, bool exclusive) {
  const Kernels& kernels = kernels_of("host.h", variant_of(call, x, op), [&] {
    const std::string operation = operation_type(op, x.dtype());
    return Names{instance("reduce_runs", operation), instance("scan", operation)};
  });
  const std::uint64_t runs = runs_over(x.size());
  const Buffer totals = call.scratch(runs, word_dtype(8));
  if (runs > 1) call.launcher(kernels[0], runs)(address(x), stride_of(x), x.size(), totals);
  call.launcher(kernels[1], runs)(address(x), stride_of(x), address(out), stride_of(out), x.size(), exclusive,
                                  totals);
}

void scan_on_gpu(const Call& call, const Buffer& x, const Buffer& out, Op op, bool exclusive) {
  const Shape& shape = call.shapes()->scan;
  const std::uint32_t items = shape.items(x.dtype().size);
  const Kernels& kernels = kernels_of("scan.h", variant_of(call, x, op), [&] {
    return Names{instance("scan", operation_type(op, x.dtype()), shape.threads, items, shape.blocks)};
  });
  const std::uint64_t tiles = blocks_over(x.size(), std::uint64_t{shape.threads} * items);
  call.launcher(kernels[0], tiles, shape.threads)(address(x), stride_of(x), address(out), stride_of(out),
                                                  x.size(), exclusive, chain_for(call, tiles));
}

Buffer any_scan(const Buffer& x, Op op, const Options& options, bool exclusive) {
  const Checks checks{"scan"};
  const Named input("x", x), out("out", options.out);
  checks.arithmetic(input);
  checks.output(out, x.shape(), x.dtype(), input);
  checks.no_second_output(options.second_out);
  const Call call(checks, options.stream, {input, out});
  Buffer result = call.result(options.out, x.shape(), x.dtype());
  if (x.size() == 0) return result;
  const Buffer to = call.aligned_output(result);
  (call.shapes() ? scan_on_gpu : scan_on_host)(call, call.aligned(x), to, op, exclusive);
  call.put_back(result, to);
  return result;
}

void reduce_on_host(const Call& call, const Buffer& x, const Buffer& out, Op op) {
  const Kernels& kernels = kernels_of("host.h", variant_of(call, x, op), [&] {
    const std::string operation = operation_type(op, x.dtype());
    return Names{instance("reduce_runs", operation), instance("reduce", operation)};
  });
  const std::uint64_t runs = runs_over(x.size());
  const Buffer totals = call.scratch(runs, word_dtype(8));
  call.launcher(kernels[0], runs)(address(x), stride_of(x), x.size(), totals);
  call.launcher(kernels[1], 1)(totals, runs, address(out));
}

void reduce_on_gpu(const Call& call, const Buffer& x, const Buffer& out, Op op) {
  const Shape& shape = call.shapes()->reduce;
  const std::uint32_t items = shape.bytes / std::max(x.dtype().size, 2U);
  const Kernels& kernels = kernels_of("scan.h", variant_of(call, x, op), [&] {
    const std::string operation = operation_type(op, x.dtype());
    return Names{instance("reduce", operation, shape.threads, items, shape.blocks),
                 instance("reduce_blocks", operation, shape.threads)};
  });
  const std::uint64_t blocks =
      call.resident_blocks(shape, blocks_over(x.size(), std::uint64_t{shape.threads} * items));
  const Buffer totals = blocks == 1 ? out : call.scratch(blocks, word_dtype(8));
  call.launcher(kernels[0], blocks, shape.threads)(address(x), stride_of(x), x.size(), address(totals));
  if (blocks != 1) call.launcher(kernels[1], 1, shape.threads)(totals, blocks, address(out));
}

struct Selection {
  Buffer x, flags, out, count;

  void launch(const Launcher& launcher, const Buffer& scratch) const {
    launcher(address(x), stride_of(x), address(flags), stride_of(flags), address(out), stride_of(out),
             x.size(), address(count), scratch);
  }
};

void select_on_host(const Call& call, const Selection& job) {
  const std::uint32_t size = job.x.dtype().size;
  const Kernels& kernels = kernels_of("host.h", {nullptr, word_dtype(size)}, [&] {
    return Names{instance("count_flags", word_type(1)), instance("select", word_type(size))};
  });
  const std::uint64_t runs = runs_over(job.x.size());
  const Buffer counts = call.scratch(runs, word_dtype(8));
  call.launcher(kernels[0], runs)(address(job.flags), stride_of(job.flags), job.x.size(), counts);
  job.launch(call.launcher(kernels[1], runs), counts);
}

void select_on_gpu(const Call& call, const Selection& job) {
  const Shape& shape = call.shapes()->select;
  const std::uint32_t size = job.x.dtype().size, items = shape.items(size);
  const std::uint32_t index_size = job.x.size() <= UINT32_MAX ? 4 : 8;
  const Kernels& kernels = kernels_of("scan.h", {call.shapes(), word_dtype(size), 0, index_size}, [&] {
    return Names{
        instance("select", word_type(size), word_type(index_size), shape.threads, items, shape.blocks)};
  });
  const std::uint64_t tiles = blocks_over(job.x.size(), std::uint64_t{shape.threads} * items);
  job.launch(call.launcher(kernels[0], tiles, shape.threads), chain_for(call, tiles));
}

}  // namespace

Buffer scan(const Buffer& x, Op op, const Options& options) { return any_scan(x, op, options, false); }

Buffer exclusive_scan(const Buffer& x, Op op, const Options& options) {
  return any_scan(x, op, options, true);
}

Buffer reduce(const Buffer& x, Op op, const Options& options) {
  const Checks checks{"reduce"};
  const Named input("x", x), out("out", options.out);
  checks.arithmetic(input);
  if (op != Op::sum && x.size() == 0)
    throw std::invalid_argument(text("reduce: x is empty, so it has no ", op == Op::min ? "min" : "max"));
  checks.output(out, {}, x.dtype(), input);
  checks.no_second_output(options.second_out);
  const Call call(checks, options.stream, {input, out});
  Buffer result = call.result(options.out, {}, x.dtype());
  const Buffer to = call.aligned_output(result);
  (call.shapes() ? reduce_on_gpu : reduce_on_host)(call, call.aligned(x), to, op);
  call.put_back(result, to);
  return result;
}

std::pair<Buffer, Buffer> select(const Buffer& x, const Buffer& flags, const Options& options) {
  const Checks checks{"select"};
  const Named input("x", x), of_flags("flags", flags), out("out[0]", options.out),
      count("out[1]", options.second_out);
  checks.numbers(input);
  checks.as_long(of_flags, input);
  checks.dtype(of_flags, {DType::boolean, 1});
  checks.output(out, x.shape(), x.dtype(), input, {of_flags});
  checks.output(count, {}, int64, input, {of_flags, out});
  const Call call(checks, options.stream, {input, of_flags, out, count});
  std::pair result(call.result(options.out, x.shape(), x.dtype()),
                   call.result(options.second_out, {}, int64));
  // In place, a block would write where an earlier one may still be reading.
  const Selection job{is_same(x, result.first) ? call.copy_of(x) : call.aligned(x), flags,
                      call.aligned(result.first), call.aligned_output(result.second)};
  (call.shapes() ? select_on_gpu : select_on_host)(call, job);
  call.put_back(result.first, job.out);
  call.put_back(result.second, job.count);
  return result;
}

}  // namespace oro::algorithms
