// fibers CASE COUNT: the cases of talk.c on Boost.Fiber's unbuffered channels, which have no ALT. It prints
// nanoseconds a message. All fibers share one thread, which suits talk best, and their stacks have no guards.
#include <boost/fiber/fiber.hpp>
#include <boost/fiber/pooled_fixedsize_stack.hpp>
#include <boost/fiber/unbuffered_channel.hpp>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

namespace {

using channel = boost::fibers::unbuffered_channel<int64_t>;
using timer = std::chrono::steady_clock;

// Not a whole number of pages, so that the tops of the stacks do not compete for the same sets of the cache.
boost::fibers::pooled_fixedsize_stack stacks((16 << 10) + 320);

void require(bool condition, const char *what) {
    if (!condition) {
        std::fprintf(stderr, "fibers: expected %s\n", what);
        std::_Exit(1);
    }
}

double each(timer::time_point started, int64_t count) {
    return std::chrono::duration<double, std::nano>(timer::now() - started).count() / double(count);
}

template <typename Body> boost::fibers::fiber spawn(Body body) {
    return boost::fibers::fiber(boost::fibers::launch::dispatch, std::allocator_arg, stacks, body);
}

void spawn_successor(channel *in, channel *out) {
    spawn([=] {
        for (;;)
            out->push(in->value_pop() + 1);
    }).detach();
}

double ring(int64_t size, int64_t count) {
    channel *first = new channel, *last = first;
    for (int64_t i = 1; i < size; i++) {
        channel *next = new channel;
        spawn_successor(last, next);
        last = next;
    }
    first->push(0);
    int64_t laps = count / size + 1, token = last->value_pop();
    auto started = timer::now();
    for (int64_t lap = 0; lap < laps; lap++) {
        first->push(token);
        token = last->value_pop();
    }
    require(token == (laps + 1) * (size - 1), "every fiber to add one on every lap");
    return each(started, laps * size);
}

double comms_time(int64_t count) {
    channel *a = new channel, *b = new channel, *c = new channel, *numbers = new channel;
    spawn([=] {
        for (int64_t value = 0;; value = c->value_pop())
            a->push(value);
    }).detach();
    spawn([=] {
        for (;;) {
            int64_t value = a->value_pop();
            numbers->push(value);
            b->push(value);
        }
    }).detach();
    spawn_successor(b, c);
    auto started = timer::now();
    for (int64_t expected = 0; expected < count / 4; expected++)
        require(numbers->value_pop() == expected, "the numbers in order");
    return each(started, count / 4 * 4);
}

double spawn_and_join(int64_t count) {
    int64_t total = 0;
    auto started = timer::now();
    for (int64_t i = 0; i < count; i++)
        spawn([&] { total++; }).join();
    require(total == count, "every fiber to run");
    return each(started, count);
}

} // namespace

int main(int count, char **words) {
    const std::map<std::string, double (*)(int64_t)> cases = {
        {"ping-pong", [](int64_t messages) { return ring(2, messages); }},
        {"commstime", comms_time},
        {"ring-1000", [](int64_t messages) { return ring(1000, messages); }},
        {"ring-100000", [](int64_t messages) { return ring(100000, messages); }},
        {"spawn-join", spawn_and_join},
    };
    require(count == 3 && cases.count(words[1]), "CASE COUNT");
    std::printf("%.4g\n", cases.at(words[1])(std::atoll(words[2])));
    std::fflush(stdout);
    std::_Exit(0); // an orderly exit would wait for the fibers
}
