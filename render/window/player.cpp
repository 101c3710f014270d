#include "render/window/player.h"

#include <algorithm>

#include "core/error.h"

namespace bough::render {
namespace {

using Seconds = std::chrono::duration<double>;

}  // namespace

Player::Player(std::unique_ptr<Playback> playback, double start, bool paused, std::function<void()> wake)
    : playback_(std::move(playback)), wake_(std::move(wake)), status_{playback_->frame(), paused} {
  go_to(start);
  thread_ = std::thread([this] { run(); });
}

Player::~Player() {
  {
    const std::scoped_lock lock(mutex_);
    is_stopping_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

Player::Status Player::status() {
  const std::scoped_lock lock(mutex_);
  Status status = status_;
  status_.trouble.clear();
  is_seen_ = true;
  return status;
}

void Player::ask(std::string topic, std::function<void(Playback&)> request) {
  const std::scoped_lock lock(mutex_);
  if (!topic.empty())
    std::erase_if(requests_, [&](const Request& waiting) { return waiting.topic == topic; });
  requests_.push_back({std::move(topic), std::move(request)});
  status_.is_settled = false;
  changed_.notify_one();
}

// The flag is set at once for the window to show, and again in its turn among the requests.
void Player::set_paused(bool paused) {
  {
    const std::scoped_lock lock(mutex_);
    status_.is_paused = paused;
  }
  ask("pause", [this, paused](Playback& playback) {
    ticks_.clear();
    const Source& source = playback.source();
    if (!paused && playback.live() == nullptr &&
        playback.time() > source.end_time() - source.frame_interval() / 2)
      playback.go_to(0);
    const std::scoped_lock lock(mutex_);
    status_.is_paused = paused;
  });
}

void Player::set_pace(double pace) {
  const std::scoped_lock lock(mutex_);
  status_.pace = pace;
}

void Player::step(int frames) {
  set_paused(true);
  ask("", [frames](Playback& playback) {
    if (frames > 0 || playback.live() == nullptr)
      playback.go_to(playback.time() + frames * playback.source().frame_interval());
  });
}

void Player::go_to(double time) {
  ask("time", [this, time](Playback& playback) {
    ticks_.clear();
    if (playback.live() == nullptr) return playback.go_to(time);
    if (time < playback.time()) playback.go_to(-Bounds::far);
    bound_ = time;
  });
}

void Player::run() {
  std::unique_lock lock(mutex_);
  while (!is_stopping_) {
    const std::vector<Request> requests = std::exchange(requests_, {});
    const bool is_playing = !status_.is_paused;
    if (requests.empty() && !bound_ && !(is_playing && Clock::now() >= due_)) {
      is_playing ? void(changed_.wait_until(lock, due_)) : changed_.wait(lock);
      continue;
    }
    // A frame costs something, so none is made that would not be drawn.
    bool is_wanted = is_seen_ || !requests.empty();
    lock.unlock();
    for (const Request& request : requests) attempt([&] { request.action(*playback_); });
    attempt([&] { is_wanted = advance() || is_wanted; });
    if (is_wanted) attempt([&] { publish(); });
    lock.lock();
  }
}

// By one frame, if one is due. True if it has come to a stop.
bool Player::advance() {
  const double interval = playback_->source().frame_interval();
  if (bound_) {
    if (playback_->time() > *bound_ - interval / 2 || !playback_->next()) bound_.reset();
    return !bound_;
  }
  std::unique_lock lock(mutex_);
  if (status_.is_paused || Clock::now() < due_) return false;
  // The solver's steps span several frames, so it may fall a little behind and catch up.
  due_ = std::max(due_, Clock::now() - std::chrono::milliseconds(ticks_.empty() ? 0 : 150)) +
         std::chrono::duration_cast<Clock::duration>(Seconds(interval / status_.pace));
  lock.unlock();
  const bool goes_on = playback_->next();
  ticks_.push_back({Clock::now(), playback_->time()});
  if (goes_on) return false;
  lock.lock();
  status_.is_paused = true;
  return true;
}

// Over the last two seconds or so.
double Player::measured_pace() {
  while (ticks_.size() > 8 && ticks_.back().when - ticks_.front().when > std::chrono::seconds(2))
    ticks_.pop_front();
  if (ticks_.size() < 8) return 0;
  return (ticks_.back().time - ticks_.front().time) /
         Seconds(ticks_.back().when - ticks_.front().when).count();
}

void Player::attempt(const std::function<void()>& work) {
  try {
    work();
  } catch (const std::exception& error) {
    const std::scoped_lock lock(mutex_);
    status_.trouble = error.what();
    // A setting that was refused has changed nothing.
    if (dynamic_cast<const InputError*>(&error) == nullptr || playback_->live() == nullptr) {
      status_.is_paused = true;
      status_.bound = bound_ = std::nullopt;
    }
    wake_();
  }
}

void Player::publish() {
  std::shared_ptr<const Frame> frame = playback_->frame();
  const double achieved = measured_pace();
  {
    const std::scoped_lock lock(mutex_);
    std::swap(status_.frame, frame);
    status_.is_settled = requests_.empty();
    status_.bound = bound_;
    status_.achieved = achieved;
    is_seen_ = false;
  }
  wake_();
}

}  // namespace bough::render
