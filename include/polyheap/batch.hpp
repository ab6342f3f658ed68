/// \file
/// Many host emplaces in a few launches.
#pragma once

#include <polyheap/detail/containers/store.hpp>

namespace polyheap {

/// While one exists, this thread's `emplace` and `emplace_back` calls are queued.
///
///     {
///       ph::batch scope;
///       for (auto const& row : input) shapes.emplace_back<Circle>(row.radius);
///     }
///
/// Each call still returns its handle at once, and a vector keeps the order of the calls.
/// Constructors whose arguments hold a handle or pointer into a heap run after the others, one at
/// a time and in order, so they may use the objects that they are given. The others run in
/// parallel.
///
/// The queue runs when the scope ends, at flush(), and before any other library call that needs
/// it. Call flush() before a kernel of your own uses the objects. Scopes may nest.
class batch {
public:
  batch() noexcept { detail::open_batch(); }

  /// The same. The container is named only for the reader: a batch covers all containers.
  template <class Container>
    requires requires { typename Container::element_type; }
  explicit batch(Container const& /*container*/) noexcept : batch() {}

  /// Starts what is queued. An error in that is printed; call flush() first to have it thrown.
  ~batch() { detail::close_batch(); }

  batch(batch const&) = delete;
  batch& operator=(batch const&) = delete;

  /// Runs what is queued. Synchronises.
  // NOLINTNEXTLINE(readability-convert-member-functions-to-static): it belongs to the scope
  void flush() const { detail::flush_batch(); }
};

}  // namespace polyheap
