// Instructions through which a lane sees another's value, or its own place.
#include "table.hpp"

namespace isa {
namespace {

/// Each lane takes the value of lane `source_of(lane)`, or 0 if that is inactive.
template <class Source>
void gather(Wave& wave, const Operand& destination, const Operand& source, Source source_of) {
  const Lanes<u32> values = read<u32>(wave, source);
  Lanes<u32> results{};
  wave.for_active_lanes([&](unsigned lane) {
    const unsigned from = source_of(lane);
    results[lane] = field(wave.active(), from, 1) ? values[from] : 0;
  });
  write<u32>(wave, destination, results);
}

/// The lane that a byte address names. On gfx1100 each half of a 64-lane wavefront permutes by itself.
unsigned addressed_lane(const Wave& wave, unsigned lane, u32 address) {
  return wave.architecture == Architecture::gfx942 ? address / 4 % 64 : (lane & 32) | address / 4 % 32;
}

void add_permutes(Table& t) {
  t.add("ds_bpermute_b32", memory_form, [](Wave& wave, const Instruction& i) {
    const Lanes<u32> addresses = read<u32>(wave, i[1]);
    gather(wave, i[0], i[2],
           [&](unsigned lane) { return addressed_lane(wave, lane, addresses[lane] + i.offset); });
  });
  t.add("ds_permute_b32", memory_form, [](Wave& wave, const Instruction& i) {
    const Lanes<u32> addresses = read<u32>(wave, i[1]), values = read<u32>(wave, i[2]);
    Lanes<u32> results{};
    wave.for_active_lanes([&](unsigned lane) {
      results[addressed_lane(wave, lane, addresses[lane] + i.offset)] = values[lane];
    });
    write<u32>(wave, i[0], results);
  });
  t.add("ds_swizzle_b32", memory_form, [](Wave& wave, const Instruction& i) {
    const u64 pattern = i.offset;
    if (pattern >= 0xc000) refuse("a rotating or FFT swizzle");
    gather(wave, i[0], i[1], [pattern](unsigned lane) -> unsigned {
      if (field(pattern, 15, 1)) return (lane & ~3) | field(pattern, 2 * (lane & 3), 2);
      return (lane & 32) | (((lane & field(pattern, 0, 5)) | field(pattern, 5, 5)) ^ field(pattern, 10, 5));
    });
  });

  // Two scalars hold a selector for each lane of a row of 16. The "x" form reads the row beside its own.
  for (const unsigned other_row : {0, 16}) {
    t.add(other_row ? "v_permlanex16_b32" : "v_permlane16_b32", packed_form,
          [=](Wave& wave, const Instruction& i) {
            const bool reads_inactive = field(i.op_sel, 0, 1), missing_is_zero = field(i.op_sel, 1, 1);
            const u64 selectors = wave.scalar(i[2], 4) | wave.scalar(i[3], 4) << 32;
            const Lanes<u32> values = read<u32>(wave, i[1]);
            Lanes<u32> results = read<u32>(wave, i[0]);
            wave.for_active_lanes([&](unsigned lane) {
              const unsigned from = ((lane & 48) ^ other_row) | field(selectors, 4 * (lane % 16), 4);
              const bool is_there = reads_inactive || field(wave.active(), from, 1);
              if (is_there || missing_is_zero) results[lane] = is_there ? values[from] : 0;
            });
            write<u32>(wave, i[0], results);
          });
  }
  t.add("v_permlane64_b32", plain, [](Wave& wave, const Instruction& i) {
    if (wave.lanes == 32) return;
    Lanes<u32> values = read<u32>(wave, i[1]);
    std::rotate(values.begin(), values.begin() + 32, values.end());
    write<u32>(wave, i[0], values);
  });
}

}  // namespace

void add_cross_lane(Table& t) {
  add_permutes(t);
  t.add("v_readfirstlane_b32", plain, [](Wave& wave, const Instruction& i) {
    wave.set_scalar(i[0], 4, read<u32>(wave, i[1])[wave.active() ? __builtin_ctzll(wave.active()) : 0]);
  });
  // These two ignore EXEC.
  t.add("v_readlane_b32", plain, [](Wave& wave, const Instruction& i) {
    wave.set_scalar(i[0], 4, wave.vector(i[1].index)[wave.scalar(i[2], 4) % wave.lanes]);
  });
  t.add("v_writelane_b32", plain, [](Wave& wave, const Instruction& i) {
    wave.vector(i[0].index)[wave.scalar(i[2], 4) % wave.lanes] = wave.scalar(i[1], 4);
  });
  for (const unsigned first : {0, 32}) {
    t.add(first ? "v_mbcnt_hi_u32_b32" : "v_mbcnt_lo_u32_b32", plain,
          [first](Wave& wave, const Instruction& i) {
            const Lanes<u32> masks = read<u32>(wave, i[1]);
            Lanes<u32> counts = read<u32>(wave, i[2]);
            for (unsigned lane = 0; lane < wave.lanes; ++lane)
              counts[lane] += __builtin_popcount(masks[lane] & low_bits(lane) >> first);
            write<u32>(wave, i[0], counts);
          });
  }
}

}  // namespace isa
