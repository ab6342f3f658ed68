// Launches, streams and CUDA graphs.
#include "support/areas.hpp"
#include "support/test.hpp"

#include <functional>
#include <thread>

namespace test {
namespace {

// On the cuda back end `step` runs once, under capture, and its graph does the repeating.
void replay([[maybe_unused]] ph::stream const& stream, int times,
            std::function<void()> const& step) {
#if POLYHEAP_CUDA
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  check_cuda(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal));
  EXPECT_NO_THROW(step());
  check_cuda(cudaStreamEndCapture(stream.get(), &graph));
  check_cuda(cudaGraphInstantiate(&executable, graph));
  for (int i = 0; i < times; ++i) check_cuda(cudaGraphLaunch(executable, stream.get()));
  stream.synchronize();
  check_cuda(cudaGraphExecDestroy(executable));
  check_cuda(cudaGraphDestroy(graph));
#else
  for (int i = 0; i < times; ++i) step();
#endif
}

DEVICE_TEST(Launch, CallsEachIndexOnce) {
  for (std::size_t const count : {0, 1, 2, 31, 33, 255, 256, 257, 100'003}) {
    device_array<std::int64_t> const calls(count + 1);
    auto* const words = calls.data();
    ph::launch(count, [=] POLYHEAP_DEVICE(std::size_t i) { counter_ref{words + i}.add(); });
    std::vector<std::int64_t> model(count, 1);
    model.push_back(0);
    EXPECT_EQ(calls.to_host(), model) << count;
  }
}

DEVICE_TEST(Launch, KeepsItsPlaceInAStream) {
  ph::stream const stream;
  device_array<int> const log(1);
  int* const digits = log.data();
  for (int digit = 1; digit <= 5; ++digit) {
    ph::launch(stream, 1, [=] POLYHEAP_FN(std::size_t) { *digits = *digits * 10 + digit; });
  }
  EXPECT_EQ(log.to_host().front(), 12'345);
}

// None of these calls waits, so only the stream orders them.
std::int64_t total_after_unsynchronised_calls(shape_vector& shapes) {
  for (int round = 0; round < 5; ++round) {
    shapes.clear();
    for (int i = 0; i < 100; ++i) shapes.emplace_back<Strip>(i);
    grow_all(shapes, 1);
    erase_multiples(shapes, 2);
  }
  return total_area(shapes);
}

DEVICE_TEST(Streams, AContainerOrdersItsWorkOnItsStream) {
  ph::stream const stream;
  shape_vector shapes(stream);
  EXPECT_EQ(shapes.stream().get(), stream.get());
  EXPECT_EQ(total_after_unsynchronised_calls(shapes), 50 * 50);
}

DEVICE_TEST(Streams, ThreadsRunPassesOnOneHeap) {
  ph::heap heap{{.initial_bytes = mib}};
  std::vector<std::int64_t> totals(4);
  {
    std::vector<std::jthread> threads;
    threads.reserve(totals.size());
    for (auto& total : totals) {
      threads.emplace_back([&heap, &total] {
        ph::stream const stream;
        shape_vector shapes(heap, stream);
        append_sequence(shapes, 30'000);
        total = total_after_unsynchronised_calls(shapes);
      });
    }
  }
  EXPECT_EQ(totals, std::vector<std::int64_t>(4, 2500));
  heap.verify();
}

DEVICE_TEST(Graph, ReplaysBirthsAndAPass) {
  ph::stream const stream;
  shape_pool shapes(stream);
  auto const pool = shapes.ref();
  replay(stream, 100, [&] {
    ph::launch(stream, 10, [pool] POLYHEAP_DEVICE(std::size_t) { pool.create<Strip>(0); });
    grow_all(shapes, 1);
  });
  EXPECT_EQ(shapes.size(), 1000U);
  EXPECT_EQ(total_area(shapes), 10 * (100 * 101 / 2));
}

DEVICE_TEST(Graph, FollowsAPoolThatOutgrowsItsSizeAtCapture) {
  ph::stream const stream;
  shape_pool shapes(stream);
  shapes.emplace<Strip>(1);
  shapes.reserve<Strip>(std::size_t{1} << 18);
  auto const pool = shapes.ref();
  auto const split = [=] POLYHEAP_DEVICE(Shape & s) {
    pool.create<Strip>(1);
    pool.create<Strip>(1);
    ph::retire(&s);
  };
  replay(stream, 17, [&] { ph::for_each(shapes, split); });
  EXPECT_EQ(total_area(shapes), 1 << 17);
  EXPECT_EQ(Counted::live(), 1 << 17);
}

template <class Container>
void expect_erase_if_replayed() {
  ph::stream const stream;
  Container shapes(stream);
  shapes.template append<Strip>(
      20'000, [] POLYHEAP_DEVICE(std::size_t i) { return Strip(static_cast<int>(i)); });
  replay(stream, 3, [&] {
    grow_all(shapes, 1);
    erase_multiples(shapes, 5);
  });
  auto model = sequence(20'000, 3);
  std::erase_if(model, [](int area) { return area % 5 < 3; });
  EXPECT_EQ(areas(shapes), model);
}

DEVICE_TEST(Graph, ReplaysEraseIf) {
  expect_erase_if_replayed<shape_vector>();
  expect_erase_if_replayed<shape_pool>();
}

#if POLYHEAP_CUDA

DEVICE_TEST(Graph, CallsThatWouldSynchroniseThrowAndLeaveTheCaptureValid) {
  ph::stream const stream;
  shape_vector shapes(stream);
  shape_pool pool(stream);
  auto const strip = shapes.emplace_back<Strip>(0);
  replay(stream, 7, [&] {
    EXPECT_TRUE(throws<ph::usage_error>([&] { return shapes.size(); }, "capture"));
    EXPECT_TRUE(throws<ph::usage_error>([&] { return pool.size(); }, "capture"));
    EXPECT_TRUE(throws<ph::usage_error>([&] { return pool.objects(); }, "capture"));
    EXPECT_TRUE(throws<ph::usage_error>([&] { return total_area(shapes); }, "capture"));
    EXPECT_TRUE(throws<ph::usage_error>([&] { append_sequence(shapes, 1); }, "capture"));
    grow_all(shapes, 1);
  });
  EXPECT_EQ(area_of(strip), 7);
  EXPECT_EQ(shapes.size(), 1U);
}

__global__ void create_strips(ph::pool_ref<Shape> pool) {
  unsigned const thread = threadIdx.x + blockDim.x * threadIdx.y;
  pool.create<Strip>(static_cast<int>(thread + blockDim.x * blockDim.y * blockIdx.y));
}

DEVICE_TEST(Launch, AUsersOwnKernelMayHaveAnyShape) {
  shape_pool shapes;
  create_strips<<<dim3(1, 10), dim3(7, 9)>>>(shapes.ref());
  EXPECT_EQ(areas(shapes), sequence(630));
}

#endif

}  // namespace
}  // namespace test
