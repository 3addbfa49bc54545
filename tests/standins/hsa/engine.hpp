// Signals, and the work that waits for them. Packets and transfers run inside whichever call makes them
// ready, so nothing polls. Only HIP's signal handlers and long kernels get a thread.
#pragma once

#include <hsa/amd_hsa_signal.h>

#include <functional>

#include "runtime.hpp"

namespace hsa_standin {

struct Signal : amd_signal_t {};

hsa_signal_t create_signal(hsa_signal_value_t value);
/// Compares the masked value. No signal, or a destroyed one, keeps nobody waiting.
bool signal_meets(hsa_signal_t signal, hsa_signal_condition_t condition, hsa_signal_value_t value,
                  hsa_signal_value_t mask = -1);
bool all_done(const hsa_signal_t* signals, std::size_t count);
/// Notes the times of the work behind a completion signal, and lowers it.
void complete(hsa_signal_t signal, std::uint64_t start_time);

/// Queues work for a copy engine. It takes the lock itself.
hsa_status_t submit_transfer(std::uint32_t count, const hsa_signal_t* after, hsa_signal_t completion,
                             std::function<void()> run);
/// Runs everything that is ready, and wakes whoever waits.
void advance();

}  // namespace hsa_standin
