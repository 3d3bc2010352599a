/* Handshakes as async jobs, whose stacks have 32 KiB. From OpenSSL 3.2 those get a guard. */
#include "checks.h"

#include <openssl/async.h>
#include <sys/mman.h>
#include <sys/resource.h>

/* The guard is wide, so that a large frame cannot step over it. */
enum { STACK = 32 * 1024, GUARD = 1024 * 1024 };

#if OPENSSL_VERSION_PREREQ(3, 2)
static void *map_stack(size_t *size)
{
    char *guard = mmap(NULL, GUARD + STACK, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(guard != MAP_FAILED && mprotect(guard + GUARD, STACK, PROT_READ | PROT_WRITE) == 0);
    *size = STACK;
    return guard + GUARD;
}

static void unmap_stack(void *stack)
{
    REQUIRE(munmap((char *)stack - GUARD, GUARD + STACK) == 0);
}
#endif

static void prepare_jobs(void)
{
    REQUIRE(ASYNC_is_capable());
#if OPENSSL_VERSION_PREREQ(3, 2)
    REQUIRE(OPENSSL_init_crypto(OPENSSL_INIT_ASYNC, NULL));
    REQUIRE(ASYNC_set_mem_functions(map_stack, unmap_stack));
#endif
}

static void require_job(const SSL *connection, int where, int value)
{
    (void)connection, (void)where, (void)value;
    REQUIRE(ASYNC_get_current_job());
}

static void make_async(SSL_CTX *endpoint)
{
    SSL_CTX_set_mode(endpoint, SSL_MODE_ASYNC);
    SSL_CTX_set_info_callback(endpoint, require_job);
}

/* Arguments: IDENTITY GROUP... Both sides show the certificate. Prints the signatures that
 * Kemlane made and verified. */
void run_async(char **arguments)
{
    /* Enough for the key pool to make its largest batch inside a job. */
    enum { HELLOS = 200 };
    prepare_jobs();
    struct library library = open_with_kemlane();
    for (char **group = arguments + 1; *group; group++) {
        struct endpoints endpoints = endpoints_new(library, *group, arguments[0]);
        require_client_certificate(endpoints, arguments[0]);
        make_async(endpoints.client);
        make_async(endpoints.server);
        uint64_t before = counter(library, "kemlane-decapsulate");
        handshake(endpoints);
        REQUIRE(counter(library, "kemlane-decapsulate") == before + 1);
        for (int i = 0; strncmp(*group, "MLKEM", 5) == 0 && i < HELLOS; i++) {
            struct bytes flight;
            flight.length = 0;
            first_flight(endpoints.client, &flight);
        }
        endpoints_free(endpoints);
    }
    printf("signed=%d verified=%d\n", (int)counter(library, "kemlane-sign"),
           (int)counter(library, "kemlane-verify"));
    close_library(library);
}

static int use_too_much_stack(void *unused)
{
    (void)unused;
    volatile char frame[STACK];
    frame[0] = 1;
    return frame[0];
}

/* The planted fault, which the guard must turn into a crash. */
void overflow_async_stack(char **arguments)
{
    (void)arguments;
    REQUIRE(setrlimit(RLIMIT_CORE, &(struct rlimit){0}) == 0);
    prepare_jobs();
    ASYNC_JOB *job = NULL;
    int result;
    REQUIRE(ASYNC_start_job(&job, NULL, &result, use_too_much_stack, NULL, 0) == ASYNC_FINISH);
}
