/* Keys that may decapsulate once. Arguments: GROUP ITS_ML_KEM_TWIN. */
#include "checks.h"

#include <pthread.h>

static struct library library;
static const char *group;
static struct bytes ciphertext, sent;

static EVP_PKEY *key_with_ciphertext(void)
{
    EVP_PKEY *key = generate(library, group, NULL);
    REQUIRE(is_from(key, "kemlane"));
    encapsulate(library, key, &ciphertext, &sent);
    return key;
}

static bool opens(EVP_PKEY *key)
{
    struct bytes received;
    bool done = decapsulate(library, key, &ciphertext, &received);
    REQUIRE(done ? same_bytes(&sent, &received) : kemlane_gave_a_reason());
    return done;
}

static void size_queries_are_free(void)
{
    EVP_PKEY *key = key_with_ciphertext();
    EVP_PKEY_CTX *operation = decapsulator(library, key);
    struct bytes received;
    REQUIRE(operation);
    for (int i = 0; i < 2; i++) {
        size_t length = 0;
        REQUIRE(EVP_PKEY_decapsulate(operation, NULL, &length, ciphertext.data,
                                     ciphertext.length) > 0);
        REQUIRE(length == sent.length);
    }
    REQUIRE(decapsulate_with(operation, &ciphertext, &received) && same_bytes(&sent, &received));
    REQUIRE(!decapsulate_with(operation, &ciphertext, &received) && kemlane_gave_a_reason());
    REQUIRE(!opens(key));
    EVP_PKEY_CTX_free(operation);
    EVP_PKEY_free(key);
}

static void bad_attempts_count(void)
{
    enum { SHORT, FLIPPED, ZEROED, KINDS };
    for (int kind = 0; kind < KINDS; kind++) {
        EVP_PKEY *key = key_with_ciphertext();
        struct bytes bad = ciphertext, received;
        if (kind == SHORT)
            bad.length--;
        else if (kind == FLIPPED)
            bad.data[bad.length / 2] ^= 1;
        else
            memset(bad.data, 0, bad.length); /* No curve accepts that. */
        REQUIRE(!decapsulate(library, key, &bad, &received) || !same_bytes(&sent, &received));
        ERR_clear_error();
        REQUIRE(!opens(key));
        EVP_PKEY_free(key);
    }
}

/* A provider may refuse to duplicate. If it agrees, the copies share the one attempt. */
static void duplicates_share_the_attempt(void)
{
    for (int original_first = 0; original_first < 2; original_first++) {
        EVP_PKEY *key = key_with_ciphertext(), *early = EVP_PKEY_dup(key);
        int opened = original_first && opens(key);
        opened += early && opens(early);
        opened += opens(key);
        EVP_PKEY *late = EVP_PKEY_dup(key);
        opened += late && opens(late);
        REQUIRE(opened == 1);
        EVP_PKEY_free(key);
        EVP_PKEY_free(early);
        EVP_PKEY_free(late);
    }
}

enum { RACERS = 4, RACES = 100 };
static pthread_barrier_t barrier;

/* Returns its argument if it won. */
static void *race(void *key)
{
    EVP_PKEY_CTX *operation = decapsulator(library, key);
    struct bytes received;
    pthread_barrier_wait(&barrier);
    bool won = decapsulate_with(operation, &ciphertext, &received);
    REQUIRE(!won || same_bytes(&sent, &received));
    EVP_PKEY_CTX_free(operation);
    return won ? key : NULL;
}

static void one_thread_wins(void)
{
    REQUIRE(pthread_barrier_init(&barrier, NULL, RACERS) == 0);
    for (int round = 0; round < RACES; round++) {
        EVP_PKEY *key = key_with_ciphertext(), *duplicate = EVP_PKEY_dup(key);
        pthread_t racers[RACERS];
        for (int i = 0; i < RACERS; i++) {
            EVP_PKEY *handle = i % 2 && duplicate ? duplicate : key;
            REQUIRE(pthread_create(&racers[i], NULL, race, handle) == 0);
        }
        int winners = 0;
        for (int i = 0; i < RACERS; i++) {
            void *won;
            REQUIRE(pthread_join(racers[i], &won) == 0);
            winners += won != NULL;
        }
        REQUIRE(winners == 1);
        EVP_PKEY_free(key);
        EVP_PKEY_free(duplicate);
    }
}

static void nothing_private_leaves(void)
{
    static const char *const PRIVATE_PARTS[] = {OSSL_PKEY_PARAM_PRIV_KEY, "seed"};
    EVP_PKEY *key = key_with_ciphertext();
    struct bytes part = {.length = sizeof part.data};
    OSSL_PARAM *parts = NULL;
    REQUIRE(EVP_PKEY_get_raw_private_key(key, part.data, &part.length) <= 0);
    bool exported = EVP_PKEY_todata(key, EVP_PKEY_KEYPAIR, &parts) > 0;
    for (size_t i = 0; i < COUNT(PRIVATE_PARTS); i++) {
        REQUIRE(!exported || !OSSL_PARAM_locate(parts, PRIVATE_PARTS[i]));
        REQUIRE(!EVP_PKEY_get_octet_string_param(key, PRIVATE_PARTS[i], part.data, sizeof part.data,
                                                 &part.length));
    }
    ERR_clear_error();
    REQUIRE(opens(key));
    OSSL_PARAM_free(parts);
    EVP_PKEY_free(key);
}

/* The twin's private key is the likeliest to be taken for one of ours. */
static void nothing_private_enters(const char *twin)
{
    EVP_PKEY *donor = generate(library, twin, NULL);
    OSSL_PARAM *parts = NULL;
    REQUIRE(EVP_PKEY_todata(donor, EVP_PKEY_KEYPAIR, &parts) > 0);
    REQUIRE(OSSL_PARAM_locate(parts, OSSL_PKEY_PARAM_PRIV_KEY));
    REQUIRE(!import(library, group, NULL, EVP_PKEY_KEYPAIR, parts) && kemlane_gave_a_reason());
    OSSL_PARAM_free(parts);
    EVP_PKEY_free(donor);

    unsigned char bytes[64] = {0};
    OSSL_PARAM seed[] = {OSSL_PARAM_octet_string("seed", bytes, sizeof bytes), OSSL_PARAM_END};
    REQUIRE(!import(library, group, NULL, EVP_PKEY_KEYPAIR, seed) && kemlane_gave_a_reason());
    EVP_PKEY *key = NULL;
    EVP_PKEY_CTX *operation = EVP_PKEY_CTX_new_from_name(library.context, group, NULL);
    REQUIRE(operation && EVP_PKEY_keygen_init(operation) > 0);
    REQUIRE(EVP_PKEY_CTX_set_params(operation, seed) <= 0 ||
            EVP_PKEY_generate(operation, &key) <= 0);
    REQUIRE(kemlane_gave_a_reason());
    EVP_PKEY_CTX_free(operation);
}

void check_single_use_key(char **arguments)
{
    library = open_with_kemlane();
    group = arguments[0];
    size_queries_are_free();
    bad_attempts_count();
    duplicates_share_the_attempt();
    one_thread_wins();
    nothing_private_leaves();
    nothing_private_enters(arguments[1]);
    close_library(library);
}
