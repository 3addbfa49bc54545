// How the cpu driver reports a failure: CUDA's code, and a text for the thread that failed.
#pragma once

#include <string_view>

#include "driver.hpp"

namespace oro::backends::code {
// CUDA's numbers for the failures that the core only passes on.
inline constexpr int invalid_image = 200;
inline constexpr int invalid_handle = 400;
inline constexpr int illegal_state = 401;
inline constexpr int not_registered = 713;
inline constexpr int cooperative_launch_too_large = 720;
inline constexpr int capture_merge = 902;
inline constexpr int capture_unmatched = 903;
inline constexpr int captured_event = 907;
}  // namespace oro::backends::code

namespace oro::backends::cpu {

/// `detail`, if there is one, becomes this thread's `error_text` for `code`, and `check` its `failed_check`.
Status failure(int code, const char* call, std::string_view detail = {}, const char* check = nullptr);

}  // namespace oro::backends::cpu
