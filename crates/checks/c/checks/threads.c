/* Loading, using and unloading the provider among many threads. Arguments: IDENTITY GROUP... */
#include "checks.h"

#include <pthread.h>

enum { THREADS = 64 };

static pthread_t threads[THREADS];
static pthread_barrier_t barrier;
static const char *identity;
static char **groups;
static size_t group_count;
static struct library shared;

/* The barrier waits for the threads and their starter. */
static void start_threads(char **arguments, void *(*work)(void *group))
{
    identity = arguments[0];
    groups = arguments + 1;
    while (groups[group_count])
        group_count++;
    REQUIRE(pthread_barrier_init(&barrier, NULL, THREADS + 1) == 0);
    for (size_t i = 0; i < THREADS; i++)
        REQUIRE(pthread_create(&threads[i], NULL, work, groups[i % group_count]) == 0);
}

static void join_threads(void)
{
    for (size_t i = 0; i < THREADS; i++)
        REQUIRE(pthread_join(threads[i], NULL) == 0);
}

static void use(struct library library, const char *group)
{
    uint64_t before = counter(library, "kemlane-decapsulate");
    struct endpoints endpoints = endpoints_new(library, group, identity);
    handshake(endpoints);
    handshake(endpoints);
    endpoints_free(endpoints);
    REQUIRE(counter(library, "kemlane-decapsulate") >= before + 2);
}

static void *load_use_and_unload(void *group)
{
    pthread_barrier_wait(&barrier);
    struct library library = open_with_kemlane();
    use(library, group);
    close_library(library);
    return NULL;
}

void load_in_threads(char **arguments)
{
    start_threads(arguments, load_use_and_unload);
    pthread_barrier_wait(&barrier);
    join_threads();
}

static void *use_and_linger(void *group)
{
    use(shared, group);
    /* OpenSSL asks this of each thread that outlives a library context. */
    OPENSSL_thread_stop_ex(shared.context);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return NULL;
}

void unload_under_threads(char **arguments)
{
    shared = open_with_kemlane();
    start_threads(arguments, use_and_linger);
    pthread_barrier_wait(&barrier);
    REQUIRE(counter(shared, "kemlane-decapsulate") == 2 * THREADS);
    close_library(shared);
    pthread_barrier_wait(&barrier);
    join_threads();

    struct library again = open_with_kemlane();
    use(again, groups[0]);
    close_library(again);
}
