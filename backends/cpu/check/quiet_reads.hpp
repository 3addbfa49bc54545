// The words of shared memory whose next plain read can teach the checks nothing. Most reads are such.
//
// A word is quiet once it is written, behind a barrier, and two unordered reads of it are on record: whoever
// writes it next races with one of those, if with any. That holds until the readers synchronise.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>

namespace oro::backends::cpu::check {

enum class Quiet : std::uint8_t { no, for_warp, for_block };

class QuietReads {
 public:
  static constexpr std::size_t word = 4;

  /// Offsets are within that many bytes.
  explicit QuietReads(std::size_t bytes)
      : stamps_(static_cast<Stamp*>(std::calloc(bytes / word + most_words, sizeof(Stamp))), std::free) {
    if (!stamps_) throw std::bad_alloc();
  }

  bool covers(std::size_t offset, std::size_t size) const {
    if (size == word && offset % word == 0) return is_quiet(offset / word);
    if (size > (most_words - 1) * word) return false;
    for (std::size_t at = offset / word; at * word < offset + size; ++at) {
      if (!is_quiet(at)) return false;
    }
    return true;
  }
  /// Anything but `no` is for whole words.
  void set(std::size_t offset, std::size_t size, Quiet quiet) {
    const Stamp stamp = quiet == Quiet::no ? 0 : quiet == Quiet::for_warp ? of_warp_ : of_block_;
    for (std::size_t at = offset / word; at * word < offset + size; ++at) stamps_[at] = stamp;
  }

  void switch_to_warp(unsigned warp) { of_warp_ = of_warps_ + 2 * warp; }
  void after_warp_barrier() { of_warps_ += 2 * most_warps + 2; }
  void after_block_barrier() {
    after_warp_barrier();
    of_block_ = of_warps_ - 2;
  }

 private:
  using Stamp = std::uint32_t;  ///< Odd, so that it never comes round to 0.
  static constexpr std::size_t most_words = 5;
  static constexpr Stamp most_warps = 32;

  bool is_quiet(std::size_t index) const { return stamps_[index] == of_block_ || stamps_[index] == of_warp_; }

  std::unique_ptr<Stamp[], void (*)(void*)> stamps_;
  Stamp of_block_ = 1, of_warps_ = 3, of_warp_ = 3;
};

}  // namespace oro::backends::cpu::check
