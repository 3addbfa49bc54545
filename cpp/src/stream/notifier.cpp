// A wait is a notice that the driver gives when a stream gets there. A stream gives its own; for an event, a
// helper stream waits for it and then gives one.
//
// A driver's queue is short, and a call blocks when it is full. So each stream has only a few notices under
// way, and its other waits are deferred until one of those has come.
#include "orochi_py/notifier.hpp"

#include <algorithm>
#include <climits>
#include <map>
#include <set>
#include <tuple>

#include "base/undo.hpp"
#include "base/wakeup.hpp"
#include "stream/stream.hpp"

namespace oro {
namespace {

using Ticket = Notifier::Ticket;
using Finished = Notifier::Finished;

/// All that a driver's thread touches. It may outlive the notifier.
struct Mailbox {
  base::Wakeup wakeup;
  base::Mutex<base::Rank::mailbox> mutex;
  std::vector<std::pair<std::uint64_t, int>> arrived;  ///< The number of each notice, and the driver's code.
};

struct Envelope {
  std::shared_ptr<Mailbox> mailbox;
  std::uint64_t number;
};

void deliver(Handle /*stream*/, int code, void* data) noexcept {
  const std::unique_ptr<Envelope> envelope(static_cast<Envelope*>(data));
  Mailbox& mailbox = *envelope->mailbox;
  const std::lock_guard lock(mailbox.mutex);
  mailbox.arrived.emplace_back(envelope->number, code);
  mailbox.wakeup.set();
}

/// The waits for one stream, or for the events that it recorded.
struct Lane {
  using Key = std::tuple<const ContextImpl*, Handle, bool>;
  struct Deferred {
    Ref<Event> event;
    Ticket ticket;
  };

  std::multiset<std::uint64_t> notices;  ///< The tick of each that is under way.
  Ref<StreamImpl> stream;                ///< Null for a lane of events.
  std::vector<Ticket> deferred_tickets;
  std::multimap<std::uint64_t, Deferred> deferred_events;  ///< In the order of the launches before them.
  std::vector<Ref<StreamImpl>> idle_helpers;
};

struct Notice {
  Lane::Key lane;
  Ref<StreamImpl> stream;
  LaunchLog::Point after;
  std::vector<Ticket> tickets;
};

constexpr std::size_t most_notices_of_a_stream = 64, most_helpers_of_a_stream = 4;

/// Of the highest priority, whose streams share no hardware queue with ordinary ones, and so hold none up.
Ref<StreamImpl> take_helper(Lane& lane, ContextImpl& context) {
  if (lane.idle_helpers.empty()) {
    const bool has_priorities = context.device.supports(Feature::stream_priorities);
    const Ref<Stream> made = Stream::create(&context, has_priorities ? INT_MIN : 0);
    return &impl(*made);
  }
  Ref<StreamImpl> helper = std::move(lane.idle_helpers.back());
  lane.idle_helpers.pop_back();
  return helper;
}

std::exception_ptr failure_of(const Notice& notice, int code) try {
  ContextImpl& context = *notice.stream->context;
  const Scope scope(context);
  const auto pass = notice.stream->timeline->pass();
  // HIP gives no code, but tells when it is asked.
  if (!notice.stream->timeline->is_being_captured())
    context.is_done(context.driver.query_stream(notice.stream->handle));
  context.check({code, "a stream's callback"});
  LaunchLog::forget(context, notice.after);
  return nullptr;
} catch (const std::exception&) {
  return std::current_exception();
}

class NotifierImpl final : public Notifier {
 public:
  void add(StreamImpl& stream, Ticket ticket) {
    in_lane({stream.context.get(), stream.handle, false}, [&](const Lane::Key& key, Lane& lane) {
      lane.stream = &stream;
      if (lane.notices.size() >= most_notices_of_a_stream) return lane.deferred_tickets.push_back(ticket);
      ask_stream(key, lane, {ticket});
    });
  }

  void add(EventImpl& event, Ticket ticket) {
    const LaunchLog::Point point = event.recorded_at();
    in_lane({event.context.get(), point.stream, true}, [&](const Lane::Key& key, Lane& lane) {
      // Deferred, an event before all those would be reported only once a later one has passed.
      const bool is_first = lane.notices.empty() || point.tick < *lane.notices.begin();
      if (lane.notices.size() < (is_first ? most_notices_of_a_stream : most_helpers_of_a_stream))
        return ask_helper(key, lane, event, ticket);
      lane.deferred_events.emplace(point.tick, Lane::Deferred{&event, ticket});
    });
  }

  std::vector<Finished> collect() {
    mailbox->wakeup.clear();
    std::unique_lock lock(mailbox->mutex);
    const auto arrived = std::exchange(mailbox->arrived, {});
    lock.unlock();
    std::vector<Finished> finished;
    for (const auto& [number, code] : arrived) {
      const auto entry = notices_.extract(number);
      if (!entry) continue;
      const Notice& notice = entry.mapped();
      const std::exception_ptr failure = failure_of(notice, code);
      for (const Ticket ticket : notice.tickets) finished.push_back({ticket, failure});
      in_lane(notice.lane, [&](const Lane::Key& key, Lane& lane) {
        lane.notices.erase(lane.notices.find(notice.after.tick));
        if (notice.stream != lane.stream) lane.idle_helpers.push_back(notice.stream);
        resume_tickets(key, lane, finished);
        resume_events(key, lane, finished);
      });
    }
    return finished;
  }

  const std::shared_ptr<Mailbox> mailbox = std::make_shared<Mailbox>();

 private:
  /// Destroying a helper that is still waiting would block on HIP, so that is left to a later call.
  bool dispose() noexcept override try {
    return std::all_of(notices_.begin(), notices_.end(), [&](const auto& entry) {
      const Notice& notice = entry.second;
      return notice.stream == lanes_.at(notice.lane).stream || notice.stream->done();
    });
  } catch (const std::exception&) {
    return true;  // A fault, or the end of the context, has ended all work there.
  }

  /// A lane lasts only while a notice of it is under way.
  template <class Action>
  void in_lane(const Lane::Key& key, Action action) {
    Lane& lane = lanes_[key];
    const Undo tidied([&] {
      if (lane.notices.empty()) lanes_.erase(key);
    });
    action(key, lane);
  }

  /// In a Scope.
  void ask(Lane& lane, Notice notice) {
    ContextImpl& context = *notice.stream->context;
    context.device.require(Feature::host_callbacks);
    std::unique_ptr<Envelope> envelope(new Envelope{mailbox, ++last_number_});
    context.check(context.driver.queue_notice(notice.stream->handle, deliver, envelope.get()));
    [[maybe_unused]] const Envelope* the_drivers_now = envelope.release();
    lane.notices.insert(notice.after.tick);
    notices_.emplace(last_number_, std::move(notice));
  }

  void ask_stream(const Lane::Key& key, Lane& lane, const std::vector<Ticket>& tickets) {
    Ref<StreamImpl> stream = lane.stream;
    ContextImpl& context = *stream->context;
    const Scope scope(context);
    const auto pass = lane.stream->timeline->pass();
    const auto point = LaunchLog::now(context, stream->handle);
    // A capture has begun since, so a helper waits for the work from before it.
    if (stream->timeline->is_being_captured()) {
      const auto fence = stream->timeline->mark();
      stream = take_helper(lane, context);
      if (fence) fence->hold_back(context, stream->handle);
    }
    ask(lane, {key, stream, point, tickets});
  }

  void ask_helper(const Lane::Key& key, Lane& lane, EventImpl& event, Ticket ticket) {
    const Scope scope(*event.context);
    const Ref<StreamImpl> helper = take_helper(lane, *event.context);
    helper->wait(event);
    ask(lane, {key, helper, event.recorded_at(), {ticket}});
  }

  void resume_tickets(const Lane::Key& key, Lane& lane, std::vector<Finished>& finished) {
    const std::vector<Ticket> tickets = std::exchange(lane.deferred_tickets, {});
    try {
      if (!tickets.empty()) ask_stream(key, lane, tickets);
    } catch (const std::exception&) {
      for (const Ticket ticket : tickets) finished.push_back({ticket, std::current_exception()});
    }
  }

  void resume_events(const Lane::Key& key, Lane& lane, std::vector<Finished>& finished) {
    for (auto& deferred = lane.deferred_events; !deferred.empty(); deferred.erase(deferred.begin())) {
      const auto& [event, ticket] = deferred.begin()->second;
      try {
        if (event->done()) {
          finished.push_back({ticket, nullptr});
        } else if (lane.notices.size() < most_helpers_of_a_stream) {
          ask_helper(key, lane, impl(*event), ticket);
        } else {
          return;
        }
      } catch (const std::exception&) {
        finished.push_back({ticket, std::current_exception()});
      }
    }
  }

  std::map<Lane::Key, Lane> lanes_;
  std::map<std::uint64_t, Notice> notices_;
  std::uint64_t last_number_ = 0;
};

NotifierImpl& impl(Notifier& notifier) { return static_cast<NotifierImpl&>(notifier); }

}  // namespace

Ref<Notifier> Notifier::create() { return new NotifierImpl; }

int Notifier::descriptor() const {
  return static_cast<const NotifierImpl&>(*this).mailbox->wakeup.descriptor();
}

bool Notifier::watch(Stream& stream, Ticket ticket) {
  if (stream.done()) return false;
  impl(*this).add(impl(stream), ticket);
  return true;
}

bool Notifier::watch(Event& event, Ticket ticket) {
  if (event.done()) return false;
  impl(*this).add(impl(event), ticket);
  return true;
}

std::vector<Finished> Notifier::take() {
  require_usable_process();
  std::vector<Finished> finished = impl(*this).collect();
  retry_postponed(Sweep::all);
  return finished;
}

}  // namespace oro
