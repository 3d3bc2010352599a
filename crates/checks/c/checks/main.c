#include "checks.h"

static const struct {
    const char *name;
    int fewest_arguments;
    void (*run)(char **arguments);
} COMMANDS[] = {
    {"groups", 0, list_groups},
    {"damage", 0, damage_shares},
    {"memory", 3, measure_memory},
    {"load-in-threads", 2, load_in_threads},
    {"unload-under-threads", 2, unload_under_threads},
    {"fork", 1, fork_workers},
    {"async", 2, run_async},
    {"overflow", 0, overflow_async_stack},
    {"stacks", 2, try_stack_sizes},
    {"reusable-key", 1, check_reusable_key},
    {"key-against-stock", 1, check_key_against_stock},
    {"single-use-key", 2, check_single_use_key},
#if OPENSSL_VERSION_PREREQ(3, 5)
    {"acvp", 0, answer_acvp},
#endif
};

int main(int argc, char **argv)
{
    /* The headers and the library must come from one installation. */
    REQUIRE(OPENSSL_version_major() == OPENSSL_VERSION_MAJOR);
    REQUIRE(OPENSSL_version_minor() == OPENSSL_VERSION_MINOR);
    for (size_t i = 0; i < COUNT(COMMANDS); i++) {
        if (argc >= 2 + COMMANDS[i].fewest_arguments && strcmp(argv[1], COMMANDS[i].name) == 0) {
            COMMANDS[i].run(argv + 2);
            return 0;
        }
    }
    fputs("unknown command, or too few arguments\n", stderr);
    return 2;
}
