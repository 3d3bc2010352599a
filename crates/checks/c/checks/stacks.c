/* Handshakes on threads of many sizes. The provider must leave a stack that is too small for it,
 * and no other. */
#include "checks.h"

#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>

enum { KIB = 1024, GUARD = 1024 * KIB, PAINT = 0xA5 };
/* A handshake takes most of the smallest before it calls the provider. */
enum { SMALLEST = 72 * KIB, LARGEST = 640 * KIB };

static unsigned switches;

/* The provider calls this whenever it switches stacks, and gets ours. */
int pthread_sigmask(int how, const sigset_t *set, sigset_t *before)
{
    switches += how == SIG_BLOCK;
    return sigprocmask(how, set, before);
}

static void *shake_hands(void *endpoints)
{
    handshake(*(struct endpoints *)endpoints);
    return NULL;
}

/* Returns the bytes that were never written. */
static size_t run_on_thread(struct endpoints endpoints, size_t size)
{
    unsigned char *guard = mmap(NULL, GUARD + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(guard != MAP_FAILED && mprotect(guard + GUARD, size, PROT_READ | PROT_WRITE) == 0);
    unsigned char *stack = memset(guard + GUARD, PAINT, size);
    pthread_attr_t attributes;
    pthread_t thread;
    REQUIRE(pthread_attr_init(&attributes) == 0);
    REQUIRE(pthread_attr_setstack(&attributes, stack, size) == 0);
    REQUIRE(pthread_create(&thread, &attributes, shake_hands, &endpoints) == 0);
    REQUIRE(pthread_join(thread, NULL) == 0);
    size_t spare = 0;
    while (stack[spare] == PAINT)
        spare++;
    REQUIRE(pthread_attr_destroy(&attributes) == 0 && munmap(guard, GUARD + size) == 0);
    return spare;
}

/* Arguments: IDENTITY GROUP... Prints the least that any handshake left of its thread's stack. */
void try_stack_sizes(char **arguments)
{
    struct library library = open_with_kemlane();
    size_t least_spare = LARGEST;
    for (char **group = arguments + 1; *group; group++) {
        struct endpoints endpoints = endpoints_new(library, *group, arguments[0]);
        switches = 0;
        handshake(endpoints);
        REQUIRE(switches == 0);
        /* The search ends on the smallest stack that the provider keeps to throughout. */
        size_t too_small = SMALLEST - KIB, enough = LARGEST;
        while (enough - too_small > KIB) {
            size_t size = (too_small + enough) / 2 / KIB * KIB;
            switches = 0;
            size_t spare = run_on_thread(endpoints, size);
            least_spare = spare < least_spare ? spare : least_spare;
            *(switches ? &too_small : &enough) = size;
        }
        REQUIRE(too_small >= SMALLEST && enough < LARGEST);
        endpoints_free(endpoints);
    }
    printf("%zu\n", least_spare);
    close_library(library);
}
