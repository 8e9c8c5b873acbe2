// Runs a grid on one CPU thread, a block at a time, with a fibre per CUDA thread.
//
// A warp runs as far as it can before the next one starts, and a lane likewise, which is the
// schedule that a missing barrier survives least. Kernels are built with g++'s sanitizer
// instrumentation but without its libraries: the hooks are at the end of this file, and they
// abandon the launch instead of the process.

#include "scheduler.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

// Saves the registers that a call must preserve, stores the stack pointer, and resumes `to`.
extern "C" void switch_fibre(void** from, void* to);

#if defined(__x86_64__)
asm(R"(.text
switch_fibre:
    push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
    mov %rsp, (%rdi); mov %rsi, %rsp
    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
    ret)");
constexpr int FRAME_WORDS = 8, RETURN_WORD = 6;
constexpr unsigned FLUSH_TO_ZERO = 0x8040;
static unsigned float_mode() { return __builtin_ia32_stmxcsr(); }
static void set_float_mode(unsigned mode) { __builtin_ia32_ldmxcsr(mode); }
#elif defined(__aarch64__)
asm(R"(.text
switch_fibre:
    sub sp, sp, 160
    stp x19, x20, [sp]; stp x21, x22, [sp, 16]; stp x23, x24, [sp, 32]; stp x25, x26, [sp, 48]
    stp x27, x28, [sp, 64]; stp x29, x30, [sp, 80]
    stp d8, d9, [sp, 96]; stp d10, d11, [sp, 112]; stp d12, d13, [sp, 128]; stp d14, d15, [sp, 144]
    mov x2, sp; str x2, [x0]; mov sp, x1
    ldp x19, x20, [sp]; ldp x21, x22, [sp, 16]; ldp x23, x24, [sp, 32]; ldp x25, x26, [sp, 48]
    ldp x27, x28, [sp, 64]; ldp x29, x30, [sp, 80]
    ldp d8, d9, [sp, 96]; ldp d10, d11, [sp, 112]; ldp d12, d13, [sp, 128]; ldp d14, d15, [sp, 144]
    add sp, sp, 160
    ret)");
constexpr int FRAME_WORDS = 20, RETURN_WORD = 11;
constexpr unsigned FLUSH_TO_ZERO = 1 << 24;
static unsigned float_mode() { return __builtin_aarch64_get_fpcr(); }
static void set_float_mode(unsigned mode) { __builtin_aarch64_set_fpcr(mode); }
#endif

// These two are mirrored in execution.py.
struct Region { char* start; size_t size; int shared, poisoned; };
struct Launch {
    void (*kernel)(void**);
    void** arguments;
    Region* regions;
    int region_count, backwards;
    uint3 grid, block;
    int float_atomics;
    void *fault_code, *fault_address;
    char fault[200];
};

namespace emulator {
Position position;
alignas(16) char dynamic_shared[256 << 10];
}  // namespace emulator

namespace {

using emulator::position;

enum State { READY, AT_WARP, AT_BARRIER, DONE };
struct Thread {
    State state;
    uint3 index;
    char* stack;
    void* resume;
    unsigned mask;
    unsigned long long value;
};

// The odd size spreads the stacks' tops over the cache's sets.
constexpr size_t STACK_BYTES = (64 << 10) + 320;
alignas(16) char stacks[1024][STACK_BYTES];
char* free_stacks[1024];
int free_count;

Launch* launch;
Thread threads[1024];
Thread* current;
int thread_count, barrier_line;
void* scheduler;
emulator::Votes arriving, released;
emulator::Lanes lanes;

// NaN one way and a huge number the other, so that a result which depends on poison differs.
int poison() { return launch->backwards ? 0x7f : 0xff; }
long in_order(long i, long count) { return launch->backwards ? count - 1 - i : i; }
uint3 unravel(long i, uint3 size) {
    return {unsigned(i % size.x), unsigned(i / size.x % size.y), unsigned(i / size.x / size.y)};
}

void wait(State state) {
    current->state = state;
    switch_fibre(&current->resume, scheduler);
}

void fail(void* code, const char* format, ...) {
    va_list values;
    va_start(values, format);
    vsnprintf(launch->fault, sizeof launch->fault, format, values);
    va_end(values);
    launch->fault_code = code;
    wait(DONE);
}

void thread_main() {
    launch->kernel(launch->arguments);
    wait(DONE);
}

void resume(Thread& thread) {
    if (!thread.stack) {  // threads that never wait all reuse one warm stack
        thread.stack = free_stacks[--free_count];
        void** frame = reinterpret_cast<void**>(thread.stack + STACK_BYTES) - FRAME_WORDS;
        frame[RETURN_WORD] = reinterpret_cast<void*>(thread_main);
        thread.resume = frame;
    }
    current = &thread;
    position.thread = thread.index;
    position.lane = (&thread - threads) % 32;
    switch_fibre(&scheduler, thread.resume);
    if (thread.state == DONE) free_stacks[free_count++] = thread.stack;
}

// Completes one warp operation at which all of its lanes have arrived, if there is one.
bool release_lanes(Thread* warp, int width) {
    for (int first = 0; first < width; ++first) {
        if (warp[first].state != AT_WARP) continue;
        unsigned mask = warp[first].mask, present = 0, alive = 0;
        for (int lane = 0; lane < width; ++lane) {
            alive |= unsigned(warp[lane].state != DONE) << lane;
            present |= unsigned(warp[lane].state == AT_WARP && warp[lane].mask == mask) << lane;
        }
        if (present != (mask & alive)) continue;
        memset(&lanes, poison(), sizeof lanes);
        lanes.present = present;
        for (int lane = 0; lane < width; ++lane) {
            if (!(present >> lane & 1)) continue;
            lanes.values[lane] = warp[lane].value;
            warp[lane].state = READY;
        }
        return true;
    }
    return false;
}

bool run_warp(Thread* warp, int width) {
    do {
        for (int i = 0; i < width; ++i) {
            Thread& thread = warp[in_order(i, width)];
            if (thread.state == READY) resume(thread);
            if (launch->fault[0]) return false;
        }
    } while (release_lanes(warp, width));
    for (int lane = 0; lane < width; ++lane) {
        if (warp[lane].state != AT_WARP) continue;
        position.thread = warp[lane].index;
        strcpy(launch->fault, "deadlock: a lane in the mask never reaches the warp operation");
        return false;
    }
    return true;
}

bool run_block() {
    for (int i = 0; i < launch->region_count; ++i) launch->regions[i].poisoned = false;
    for (int i = 0; i < thread_count; ++i) threads[i].state = READY, threads[i].stack = nullptr;
    const int warps = (thread_count + 31) / 32;
    for (;;) {
        arriving = {};
        for (int i = 0; i < warps; ++i) {
            const int first = 32 * in_order(i, warps), rest = thread_count - first;
            if (!run_warp(threads + first, rest < 32 ? rest : 32)) return false;
        }
        if (!arriving.threads) return true;
        released = arriving;
        for (int i = 0; i < thread_count; ++i)
            if (threads[i].state == AT_BARRIER) threads[i].state = READY;
    }
}

inline bool within(const void* start, size_t size, const char* address, size_t bytes) {
    const size_t offset = uintptr_t(address) - uintptr_t(start);
    return offset < size && bytes <= size - offset;
}

inline void check(const char* verb, char* address, size_t bytes, void* code) {
    if (!current || within(current->stack, STACK_BYTES, address, bytes)) return;
    if (within(&position, sizeof position, address, bytes)) return;
    for (Region *r = launch->regions, *end = r + launch->region_count; r < end; ++r) {
        if (!within(r->start, r->size, address, bytes)) continue;
        if (r->shared && !r->poisoned) memset(r->start, poison(), r->size), r->poisoned = true;
        return;
    }
    if (within(&lanes, sizeof lanes, address, bytes)) return;
    launch->fault_address = address;
    fail(code, "out-of-bounds %s of %zu bytes", verb, bytes);
}

}  // namespace

#define CALLER __builtin_return_address(0)

emulator::Votes emulator::block_barrier(bool vote, int line) {
    if (arriving.threads++ && line != barrier_line)
        fail(CALLER, "divergent barrier: other threads wait at line %d", barrier_line);
    barrier_line = line;
    arriving.yes += vote;
    wait(AT_BARRIER);
    return released;
}

const emulator::Lanes& emulator::warp_exchange(unsigned mask, unsigned long long value) {
    if (!(mask >> position.lane & 1)) fail(CALLER, "the lane is not in its own mask %#x", mask);
    current->mask = mask;
    current->value = value;
    wait(AT_WARP);
    return lanes;
}

void emulator::note_float_atomic() { launch->float_atomics = true; }

extern "C" {

void run_grid(Launch* request) {
    launch = request;
    const uint3 grid = position.grid_size = launch->grid;
    const uint3 block = position.block_size = launch->block;
    thread_count = block.x * block.y * block.z;
    for (free_count = 0; free_count < thread_count; ++free_count) {
        threads[free_count].index = unravel(free_count, block);
        free_stacks[free_count] = stacks[free_count];
    }
    const unsigned mode = float_mode();
    set_float_mode(mode | FLUSH_TO_ZERO);
    for (long i = 0, count = long(grid.x) * grid.y * grid.z; i < count; ++i) {
        position.block = unravel(in_order(i, count), grid);
        if (run_block()) continue;
        const size_t used = strlen(launch->fault);
        const uint3 t = position.thread, b = position.block;
        snprintf(launch->fault + used, sizeof launch->fault - used,
                 " in thread (%u, %u, %u) of block (%u, %u, %u)", t.x, t.y, t.z, b.x, b.y, b.z);
        break;
    }
    set_float_mode(mode);
    current = nullptr;
}

char* dynamic_shared_start() { return emulator::dynamic_shared; }

#define ACCESS(n)                                                              \
    void __tsan_read##n(char* address) { check("read", address, n, CALLER); } \
    void __tsan_write##n(char* address) { check("write", address, n, CALLER); }
ACCESS(1) ACCESS(2) ACCESS(4) ACCESS(8) ACCESS(16)
void __tsan_read_range(char* address, size_t n) { check("read", address, n, CALLER); }
void __tsan_write_range(char* address, size_t n) { check("write", address, n, CALLER); }
void __tsan_init() {}

#define UNDEFINED(hook, message) void __ubsan_handle_##hook() { fail(CALLER, message); }
UNDEFINED(type_mismatch_v1, "misaligned access")
UNDEFINED(out_of_bounds, "out-of-bounds index into a shared or local array")
UNDEFINED(divrem_overflow, "integer division by zero")
UNDEFINED(add_overflow, "signed overflow")
UNDEFINED(sub_overflow, "signed overflow")
UNDEFINED(mul_overflow, "signed overflow")
UNDEFINED(negate_overflow, "signed overflow")

}  // extern "C"
