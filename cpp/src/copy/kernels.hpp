// Strided copies and fills on a device, by kernels that are compiled at first use.
#pragma once

#include "copy/copy_plan.hpp"

namespace oro {

/// Whether a kernel in that context may be given the memory.
bool suits_kernels(const ContextImpl& context, const Allocation& memory);
/// False once one could not be had there, as with no compiler.
bool may_have_copy_kernels(ContextImpl& context);

/// Whether the driver's own calls would take so long that compiling a kernel pays.
bool is_worth_a_kernel(const Queue& queue, const CopyPlan& plan);

// These are called in a Scope of the queue's context. They give false, with nothing done, if there is no
// kernel for the job. `announce` is called before anything is queued.

/// The ends do not overlap, unless the same bytes are written back.
bool try_copy_by_kernel(const Queue& queue, const CopyPlan& plan, const std::function<void()>& announce);
/// Only for elements of 1, 2, 4, 8 or 16 bytes that are aligned to their size. The caller has announced the
/// work.
bool try_fill_by_kernel(const Queue& queue, const CopyPlan& plan, const char* element, std::size_t size);

}  // namespace oro
