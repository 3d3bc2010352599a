/* Boehm's collector stops a thread again and again while that generates keys. It scans from the
 * stack pointer to the base of the thread's stack, and crashes if the two are on different ones.
 * It also stops a second thread, often with the lock of the allocator that the first one needs.
 *
 * Argument: the thread's stack in KiB. The provider comes from the configuration. */
#define GC_THREADS
#include <gc.h>

#include <malloc.h>
#include <openssl/evp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { COLLECTIONS = 100 };

static atomic_long keys;
static atomic_bool is_over;

static void *generate_keys(void *unused)
{
    EVP_PKEY_CTX *generator = EVP_PKEY_CTX_new_from_name(NULL, "X25519MLKEM768", "provider=kemlane");
    while (!is_over) {
        EVP_PKEY *key = NULL;
        if (EVP_PKEY_keygen_init(generator) != 1 || EVP_PKEY_keygen(generator, &key) != 1) {
            fputs("Kemlane made no key\n", stderr);
            _Exit(1);
        }
        EVP_PKEY_free(key);
        keys++;
    }
    EVP_PKEY_CTX_free(generator);
    return unused;
}

static void *allocate(void *unused)
{
    while (!is_over) {
        void *volatile block = malloc(5000);
        free(block);
    }
    return unused;
}

int main(int argc, char **argv)
{
    mallopt(M_ARENA_MAX, 1);
    GC_INIT();
    pthread_attr_t attributes;
    pthread_t thread, rival;
    if (argc != 2 || pthread_attr_init(&attributes) != 0 ||
        pthread_attr_setstacksize(&attributes, atol(argv[1]) * 1024) != 0 ||
        pthread_create(&thread, &attributes, generate_keys, NULL) != 0 ||
        pthread_create(&rival, NULL, allocate, NULL) != 0)
        return 2;
    for (int i = 0; i < COLLECTIONS; i++) {
        for (long before = keys; keys == before;)
            sched_yield();
        GC_gcollect();
    }
    is_over = 1;
    return pthread_join(thread, NULL) || pthread_join(rival, NULL);
}
