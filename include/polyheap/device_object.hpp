/// \file
/// The host's owner of one device object.
#pragma once

#include <polyheap/destroy.hpp>
#include <polyheap/detail/objects/arguments.hpp>
#include <polyheap/detail/objects/object_home.hpp>
#include <polyheap/heap.hpp>

#include <concepts>
#include <utility>

namespace polyheap {
namespace detail {

template <class T, class... Args>
struct make_object_body {
  POLYHEAP_DEVICE static void run(heap_view heap, T** result,
                                  typename courier<Args>::sent&... args) {
    *result = create_in_heap<T>(heap, courier<Args>::receive(args, heap)...);
  }
};

struct destroy_body {
  POLYHEAP_DEVICE static void run(void const* object) { destroy_object(object, {0, false}); }
};

struct upcast_body {
  template <class Derived, class Base>
  POLYHEAP_DEVICE static void run(Derived* object, Base** result) {
    *result = object;
  }
};

struct apply_body {
  template <class Base, class F>
  POLYHEAP_DEVICE static void run(Base* object, F& f) {
    f(*object);
  }
};

struct read_body {
  template <class Base, class R, class F>
  POLYHEAP_DEVICE static void run(Base* object, R* result, F& f) {
    ::new (static_cast<void*>(result)) R(f(*object));
  }
};

}  // namespace detail

/// The host's move-only owner of one object, from make_device_object().
///
/// It keeps its heap alive and orders its work on its stream. The destructor destroys the object on
/// the device, and does not synchronise.
template <class Base>
class device_object {
public:
  /// Owns nothing.
  device_object() = default;

  /// \cond
  device_object(Base* object, detail::object_home home) noexcept
      : object_(object), home_(std::move(home)) {}
  /// \endcond

  /// Takes over from `other`, which then owns nothing.
  device_object(device_object&& other) noexcept
      : object_(std::exchange(other.object_, nullptr)), home_(std::move(other.home_)) {}

  /// Takes over from the owner of a derived class. Synchronises if `Base` is a virtual base.
  template <class Derived>
    requires std::convertible_to<Derived*, Base*>
  POLYHEAP_DETAIL_PER_IMAGE device_object(device_object<Derived>&& other) {
    if constexpr (detail::at_fixed_offset<Base, Derived>) {
      object_ = other.object_;
    } else if (other) {
      object_ = other.template run<Base*, detail::upcast_body>("converting a device_object");
    }
    other.object_ = nullptr;
    home_ = std::move(other.home_);
  }

  /// Destroys the present object, and takes over from `other`.
  device_object& operator=(device_object&& other) noexcept {
    device_object taken(std::move(other));
    std::swap(object_, taken.object_);
    std::swap(home_, taken.home_);
    return *this;
  }

  device_object(device_object const&) = delete;
  device_object& operator=(device_object const&) = delete;

  ~device_object() {
    if (object_ != nullptr) home_.destroy(object_);
  }

  /// Whether it owns an object.
  explicit operator bool() const noexcept { return object_ != nullptr; }

  /// A handle to the object, for kernels and for other objects' constructors.
  [[nodiscard]] POLYHEAP_DETAIL_PER_IMAGE handle<Base> get() const {
    if (object_ != nullptr) home_.admit(detail::this_image, "get()");
    return handle<Base>(object_);
  }

  /// Calls `f(object)` on the device. Does not synchronise.
  template <class F>
  POLYHEAP_DETAIL_PER_IMAGE void apply(F f) const {
    home_.admit(detail::this_image, "apply()");
    detail::device_scope const scope(detail::device_of(*home_.heap));
    detail::flush_batch();
    detail::prepare_launch(detail::this_image, home_.stream, 1);
    detail::run_one_thread<detail::apply_body>(home_.stream, object_, f);
  }

  /// Calls `f(object)` on the device and returns the result as an `R`. Synchronises.
  template <class R, class F>
  [[nodiscard]] POLYHEAP_DETAIL_PER_IMAGE R read(F f) const {
    static_assert(std::is_trivially_copyable_v<R>,
                  "polyheap: read<R> copies its result to the host byte by byte, so R must be "
                  "trivially copyable.");
    return run<R, detail::read_body>("read()", f);
  }

  /// Destroys the object now. Does not synchronise.
  void reset() noexcept { *this = device_object(); }

  /// The stream that orders the object's work.
  [[nodiscard]] stream_ref stream() const noexcept { return home_.stream; }

private:
  template <class>
  friend class device_object;

  template <class R, class Body, class... F>
  POLYHEAP_DETAIL_PER_IMAGE R run(char const* call, F const&... f) const {
    home_.admit(detail::this_image, call);
    detail::device_scope const scope(detail::device_of(*home_.heap));
    detail::refuse_capture(home_.stream, call);
    detail::flush_batch();
    detail::prepare_launch(detail::this_image, home_.stream, 1);
    detail::mailbox const result(sizeof(R));
    detail::run_one_thread<Body>(home_.stream, object_, result.as<R>(), f...);
    detail::wait_for(home_.stream);
    detail::throw_faults(*home_.heap);
    return result.read<R>();
  }

  Base* object_ = nullptr;
  detail::object_home home_;
};

namespace detail {

template <class T, class... Args>
POLYHEAP_DETAIL_PER_IMAGE device_object<T> make_object(heap& source, stream_ref stream,
                                                       Args const&... args) {
  require_storable<T>();
  heap_core& core = *source.core();
  device_scope const scope(source.device());
  refuse_capture(stream, "make_device_object()");
  flush_batch();
  prepare_launch(this_image, stream, 1);
  if constexpr ((courier_for<Args const>::lends_memory || ...))
    make_room(core, (courier_for<Args const>::heap_bytes(args) + ...));
  mailbox const result(sizeof(T*));
  run_one_thread<make_object_body<T, std::decay_t<Args const>...>>(
      stream, view_of(core), result.as<T*>(), courier_for<Args const>::send(args)...);
  wait_for(stream);
  auto const launch_destroy = [](stream_ref on, void const* object) {
    run_one_thread<destroy_body>(on, object);
  };
  device_object<T> owner(result.read<T*>(), {source.core(), stream, &this_image, launch_destroy});
  throw_faults(core);
  if (!owner) throw out_of_memory("polyheap: make_device_object() found no room in the heap.");
  return owner;
}

template <class First>
concept names_place =
    std::same_as<std::remove_const_t<First>, heap> ||
    (std::convertible_to<First const&, stream_ref> && !std::is_null_pointer_v<First>);

template <class... Args>
inline constexpr bool starts_with_place = false;
template <class First, class... Rest>
inline constexpr bool starts_with_place<First, Rest...> = names_place<First>;

}  // namespace detail

/// Builds a `T` on the device from trivially copyable arguments. Synchronises.
///
/// A `heap&`, a stream, or both in that order may come before the constructor's arguments. The
/// result converts to the device_object of any base.
template <class T, class... Args>
  requires(!detail::starts_with_place<Args...>)
[[nodiscard]] POLYHEAP_DETAIL_PER_IMAGE device_object<T> make_device_object(Args const&... args) {
  return detail::make_object<T>(default_heap(), {}, args...);
}

/// \cond
template <class T, class... Args>
  requires(!detail::starts_with_place<Args...>)
[[nodiscard]] POLYHEAP_DETAIL_PER_IMAGE device_object<T> make_device_object(heap& source,
                                                                            Args const&... args) {
  return detail::make_object<T>(source, {}, args...);
}

template <class T, class Stream, class... Args>
  requires detail::names_place<Stream>
[[nodiscard]] POLYHEAP_DETAIL_PER_IMAGE device_object<T> make_device_object(heap& source,
                                                                            Stream const& stream,
                                                                            Args const&... args) {
  return detail::make_object<T>(source, stream, args...);
}

template <class T, class Stream, class... Args>
  requires(detail::names_place<Stream> && !std::same_as<Stream, heap>)
[[nodiscard]] POLYHEAP_DETAIL_PER_IMAGE device_object<T> make_device_object(Stream const& stream,
                                                                            Args const&... args) {
  return detail::make_object<T>(default_heap(), stream, args...);
}
/// \endcond

}  // namespace polyheap
