// An epidemic among children, commuters and pensioners. The people are in an object_pool, and each
// case has a weak_ptr to its infector. One seed gives one result, on every run and both back ends:
// no pass reads what another thread writes in that pass, and town.hpp fixes the random numbers.
#include <common/program.hpp>
#include <epidemic/carriers.hpp>
#include <epidemic/people.hpp>
#include <polyheap/polyheap.hpp>

#include <cuda/functional>
#include <cuda/std/functional>

#include <cinttypes>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>

namespace epidemic {
namespace {

using People = ph::object_pool<Person>;

struct Options {
  int people = 1'000'000;
  int days = 80;
  std::uint64_t seed = 1;
};

void declare(CLI::App& app, Options& options) {
  app.add_option("--people", options.people, "The population")->check(CLI::Range(1, 10'000'000));
  app.add_option("--days", options.days, "Days to simulate")->check(CLI::Range(0, 100'000));
  app.add_option("--seed", options.seed, "The seed of all random numbers");
}

People settle(std::size_t count, Day day) {
  People people;
  people.append_mixed(count, [day] POLYHEAP_DEVICE(std::size_t i, ph::slot<Person> slot) {
    auto const id = static_cast<std::uint32_t>(i);
    Random random = day.luck(Purpose::settling, id);
    Place const home = day.town.anywhere(random);
    if (std::uint32_t const age = random.below(85); age < 18) {
      slot.emplace<Child>(id, home);
    } else if (age < 67) {
      slot.emplace<Commuter>(id, home, day.town.near(home, 400, random));
    } else {
      slot.emplace<Pensioner>(id, home);
    }
  });
  ph::for_each(people, [] POLYHEAP_DEVICE(Person & person) {
    if (person.id() % 1000 == 0) person.infect(nullptr);
  });

  // Kernels will make weak pointers, which take four bytes a slot from the heap. Twice that covers
  // the rounding to whole blocks.
  ph::default_heap().reserve(8 * count);
  return people;
}

void pass_day(People const& people, Carriers& carriers, Day day) {
  ph::for_each(people, [day] POLYHEAP_DEVICE(Person & person) { person.live(day); });
  CarriersRef const nearby = carriers.find(people);
  ph::for_each(people, [day, nearby] POLYHEAP_DEVICE(Person & person) {
    person.trace();
    if (person.health() != Health::susceptible) return;
    if (Person* const infector = nearby.infector_of(person, day)) person.infect(infector);
  });
}

struct Census {
  unsigned susceptible;
  unsigned ill;
  unsigned recovered;
  unsigned infector_dead;
  unsigned most_traced;  // cases put down to one living person
  std::uint64_t checksum;

  POLYHEAP_DEVICE static Census of(Person const& person) {
    Health const health = person.health();
    Person const* const infector = person.infector().get();
    std::uint64_t checksum =
        samples::mix(std::uint64_t{person.id()} << 8U | static_cast<std::uint8_t>(health));
    checksum = samples::mix(checksum + person.traced_cases());
    if (infector != nullptr) checksum = samples::mix(checksum + infector->id());
    return {.susceptible = health == Health::susceptible ? 1U : 0U,
            .ill = health == Health::incubating || health == Health::infectious ? 1U : 0U,
            .recovered = health == Health::recovered ? 1U : 0U,
            .infector_dead = infector == nullptr && person.infector() != nullptr ? 1U : 0U,
            .most_traced = person.traced_cases(),
            .checksum = checksum};
  }

  POLYHEAP_FN friend Census operator+(Census const& a, Census const& b) {
    return {a.susceptible + b.susceptible,
            a.ill + b.ill,
            a.recovered + b.recovered,
            a.infector_dead + b.infector_dead,
            cuda::maximum<>{}(a.most_traced, b.most_traced),
            a.checksum + b.checksum};
  }
};

Census take_census(People const& people) {
  return ph::transform_reduce(
      people, Census{}, cuda::std::plus<>{},
      [] POLYHEAP_DEVICE(Person const& person) -> Census { return Census::of(person); });
}

void simulate(Options const& options) {
  constexpr double people_in_a_block = 4;
  auto const population = static_cast<std::size_t>(options.people);
  Town const town{static_cast<int>(std::ceil(std::sqrt(options.people / people_in_a_block)))};
  People const people = settle(population, {town, options.seed, 0});
  Carriers carriers(town, population);

  std::printf("%6s %12s %10s %10s %10s\n", "day", "susceptible", "ill", "recovered", "dead");
  Census census{};
  for (int day = 0; day <= options.days; ++day) {
    if (day != 0) pass_day(people, carriers, {town, options.seed, day});
    if (day % 10 != 0 && day != options.days) continue;
    census = take_census(people);
    std::printf("%6d %12u %10u %10u %10zu\n", day, census.susceptible, census.ill, census.recovered,
                population - people.size());
    std::fflush(stdout);
  }
  std::printf("people who outlived their infector: %u\n", census.infector_dead);
  std::printf("most cases traced to one survivor: %u\n", census.most_traced);
  std::printf("checksum: %016" PRIx64 "\n", census.checksum);
}

}  // namespace
}  // namespace epidemic

int main(int argc, char** argv) {
  return samples::run(argc, argv, "Simulates an epidemic, with the same result for the same seed.",
                      epidemic::declare, epidemic::simulate);
}
