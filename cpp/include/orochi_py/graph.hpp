// Work recorded once and replayed with one call.
#pragma once

#include "orochi_py/stream.hpp"

namespace oro {

/// It keeps alive the memory, kernels and callbacks that it recorded.
class OROCHI_API Graph : public Object {
 public:
  /// Until `end_capture`, work queued on `stream` is recorded instead of run.
  static Ref<Graph> begin_capture(Stream& stream);
  /// The same, but at `end_capture` the work replaces that of `update`, and the result itself stays empty.
  /// If the result is closed or dropped before that, or the capture fails, `update` stays as it was.
  static Ref<Graph> begin_capture(Stream& stream, Graph& update);
  void end_capture();

  Context& context() const;
  void launch(const StreamRef& stream = {});
};

namespace host {

/// For the result of `begin_capture`, before `end_capture`: `owner` lasts as long as the captured work.
OROCHI_API void keep_in_graph(Graph& capturing, Owner owner);

}  // namespace host

}  // namespace oro
