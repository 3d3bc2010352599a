/* Prints the key shares of a process and of the workers that it forks. */
#include "checks.h"

#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

/* The parent's pool is making its largest batches by its 200th key, and a worker's its first
 * by its 40th. */
enum { WORKERS = 64, PARENT_KEYS = 200, WORKER_KEYS = 40, END_LENGTH = 32 };

/* Each end lies in one part of a hybrid, and either part alone must be fresh. */
static void print_ends(struct bytes *flight)
{
    struct share share = find_share(flight);
    print_hex(share.data, END_LENGTH);
    putchar('\n');
    print_hex(share.data + share.length - END_LENGTH, END_LENGTH);
    putchar('\n');
}

/* Makes client shares, and answers the same hello as every other process. */
static void work(struct library library, struct endpoints endpoints, const struct bytes *hello,
                 int keys)
{
    uint64_t pooled = counter(library, "kemlane-pooled");
    struct bytes flight = *hello;
    first_flight(endpoints.server, &flight);
    print_ends(&flight);
    for (int i = 0; i < keys; i++) {
        flight.length = 0;
        first_flight(endpoints.client, &flight);
        print_ends(&flight);
    }
    REQUIRE(keys < WORKER_KEYS || counter(library, "kemlane-pooled") > pooled);
    REQUIRE(fflush(stdout) == 0);
}

/* The pool has a shard for each CPU, and the workers should meet their parent's. */
static void stay_on_this_cpu(void)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(sched_getcpu(), &cpus);
    REQUIRE(sched_setaffinity(0, sizeof cpus, &cpus) == 0);
}

/* Arguments: GROUP. The parent takes a key between forks, so they find the pool at every level. */
void fork_workers(char **arguments)
{
    stay_on_this_cpu();
    struct library library = open_with_kemlane();
    struct endpoints endpoints = endpoints_new(library, arguments[0], "P-256");
    struct bytes hello = {0};
    first_flight(endpoints.client, &hello);
    work(library, endpoints, &hello, PARENT_KEYS);
    for (int i = 0; i < WORKERS; i++) {
        pid_t worker = fork();
        REQUIRE(worker >= 0);
        if (worker == 0) {
            work(library, endpoints, &hello, WORKER_KEYS);
            _Exit(0);
        }
        int status;
        REQUIRE(waitpid(worker, &status, 0) == worker && status == 0);
        work(library, endpoints, &hello, 1);
    }
    endpoints_free(endpoints);
    close_library(library);
}
