/* A provider for tests: oqs-provider's five ML-KEM hybrids, composed from the primitives of
 * OpenSSL 3.5. It shares no code and no table with Kemlane, so a handshake with it checks the
 * code points and the order of the parts. It has only what TLS needs. */
#include "part.h"

#include <stdlib.h>
#include <string.h>

#include <openssl/core_dispatch.h>
#include <openssl/params.h>
#include <openssl/prov_ssl.h>

static const struct part ML_KEM_512 = {"ML-KEM-512", NULL, 800, 768, 32},
                         ML_KEM_768 = {"ML-KEM-768", NULL, 1184, 1088, 32},
                         ML_KEM_1024 = {"ML-KEM-1024", NULL, 1568, 1568, 32},
                         P_256 = {"EC", "P-256", 65, 65, 32},
                         P_384 = {"EC", "P-384", 97, 97, 48},
                         P_521 = {"EC", "P-521", 133, 133, 66},
                         CURVE_25519 = {"X25519", "x25519", 32, 32, 32},
                         CURVE_448 = {"X448", "x448", 56, 56, 56};

/* One order holds for both shares and the secret. */
static const struct group {
    char *name;
    unsigned code_point;
    const struct part *parts[2];
} GROUPS[] = {
    {"SecP256r1MLKEM512", 0x11E9, {&P_256, &ML_KEM_512}},
    {"MLKEM512X25519", 0x11EA, {&ML_KEM_512, &CURVE_25519}},
    {"p256_mlkem512", 0x2F4B, {&P_256, &ML_KEM_512}},
    {"x25519_mlkem512", 0x2FB6, {&ML_KEM_512, &CURVE_25519}},
    {"p384_mlkem768", 0x2F4C, {&P_384, &ML_KEM_768}},
    {"x448_mlkem768", 0x2FB7, {&ML_KEM_768, &CURVE_448}},
    {"p521_mlkem1024", 0x2F4D, {&P_521, &ML_KEM_1024}},
    {NULL, 0, {NULL, NULL}},
};

enum { LONGEST_SHARE = 1568 + 133 };
#define TOTAL(key, field) ((key)->group->parts[0]->field + (key)->group->parts[1]->field)

/* Also the state of a generation, and of a KEM operation. */
struct key {
    const struct group *group;
    int selection;
    EVP_PKEY *parts[2];
};

static struct key *new_state(void)
{
    return calloc(1, sizeof(struct key));
}

static struct key *start_generation(void *provider, int selection)
{
    (void)provider;
    struct key *state = new_state();
    if (state)
        state->selection = selection;
    return state;
}

static int choose_group(struct key *state, const OSSL_PARAM fields[])
{
    const char *name;
    if (!OSSL_PARAM_get_utf8_string_ptr(OSSL_PARAM_locate_const(fields, "group"), &name))
        return 0;
    for (state->group = GROUPS; state->group->name; state->group++) {
        if (strcmp(state->group->name, name) == 0)
            return 1;
    }
    return 0;
}

/* A server asks for parameters alone, and gets an empty key. */
static struct key *generate(const struct key *state)
{
    struct key *key = new_state();
    if (key)
        *key = *state;
    for (int i = 0; key && i < 2 && state->selection & OSSL_KEYMGMT_SELECT_KEYPAIR; i++)
        key->parts[i] = generate_part(key->group->parts[i]);
    return key;
}

static void free_key(struct key *key)
{
    for (int i = 0; key && i < 2; i++)
        EVP_PKEY_free(key->parts[i]);
    free(key);
}

static int has(const struct key *key, int selection)
{
    return !(selection & OSSL_KEYMGMT_SELECT_KEYPAIR) || (key->parts[0] && key->parts[1]);
}

static int get_share(const struct key *key, OSSL_PARAM fields[])
{
    OSSL_PARAM *field = OSSL_PARAM_locate(fields, OSSL_PKEY_PARAM_ENCODED_PUBLIC_KEY);
    const struct part *const *parts = key->group->parts;
    unsigned char share[LONGEST_SHARE];
    return !field || (export_part(parts[0], key->parts[0], share) &&
                      export_part(parts[1], key->parts[1], share + parts[0]->offer_length) &&
                      OSSL_PARAM_set_octet_string(field, share, TOTAL(key, offer_length)));
}

static int set_share(struct key *key, const OSSL_PARAM fields[])
{
    const OSSL_PARAM *field = OSSL_PARAM_locate_const(fields, OSSL_PKEY_PARAM_ENCODED_PUBLIC_KEY);
    const struct part *const *parts = key->group->parts;
    if (!field || field->data_size != TOTAL(key, offer_length))
        return 0;
    key->parts[0] = import_part(parts[0], field->data);
    key->parts[1] = import_part(parts[1], (unsigned char *)field->data + parts[0]->offer_length);
    return has(key, OSSL_KEYMGMT_SELECT_PUBLIC_KEY);
}

static const OSSL_PARAM *known_fields(void)
{
    static const OSSL_PARAM FIELDS[] = {
        OSSL_PARAM_utf8_string("group", NULL, 0),
        OSSL_PARAM_octet_string(OSSL_PKEY_PARAM_ENCODED_PUBLIC_KEY, NULL, 0),
        OSSL_PARAM_END,
    };
    return FIELDS;
}

static int borrow_key(struct key *state, const struct key *key)
{
    *state = *key;
    return 1;
}

static int encapsulate(const struct key *key, unsigned char *reply, size_t *reply_length,
                       unsigned char *secret, size_t *secret_length)
{
    const struct part *const *parts = key->group->parts;
    *reply_length = TOTAL(key, reply_length);
    *secret_length = TOTAL(key, secret_length);
    return !reply || (encapsulate_part(parts[0], key->parts[0], reply, secret) &&
                      encapsulate_part(parts[1], key->parts[1], reply + parts[0]->reply_length,
                                       secret + parts[0]->secret_length));
}

static int decapsulate(const struct key *key, unsigned char *secret, size_t *secret_length,
                       const unsigned char *reply, size_t reply_length)
{
    const struct part *const *parts = key->group->parts;
    *secret_length = TOTAL(key, secret_length);
    return !secret || (reply_length == TOTAL(key, reply_length) &&
                       decapsulate_part(parts[0], key->parts[0], reply, secret) &&
                       decapsulate_part(parts[1], key->parts[1], reply + parts[0]->reply_length,
                                        secret + parts[0]->secret_length));
}

/* The functions leave out the trailing arguments that they ignore. */
#define ENTRY(id, function) {OSSL_FUNC_##id, (void (*)(void))function}

static const OSSL_DISPATCH KEY_MANAGER[] = {
    ENTRY(KEYMGMT_GEN_INIT, start_generation), ENTRY(KEYMGMT_GEN_CLEANUP, free),
    ENTRY(KEYMGMT_GEN_SET_PARAMS, choose_group), ENTRY(KEYMGMT_GEN_SETTABLE_PARAMS, known_fields),
    ENTRY(KEYMGMT_GEN, generate), ENTRY(KEYMGMT_FREE, free_key), ENTRY(KEYMGMT_HAS, has),
    ENTRY(KEYMGMT_GET_PARAMS, get_share), ENTRY(KEYMGMT_GETTABLE_PARAMS, known_fields),
    ENTRY(KEYMGMT_SET_PARAMS, set_share), ENTRY(KEYMGMT_SETTABLE_PARAMS, known_fields),
    OSSL_DISPATCH_END,
};

static const OSSL_DISPATCH KEM[] = {
    ENTRY(KEM_NEWCTX, new_state), ENTRY(KEM_FREECTX, free),
    ENTRY(KEM_ENCAPSULATE_INIT, borrow_key), ENTRY(KEM_ENCAPSULATE, encapsulate),
    ENTRY(KEM_DECAPSULATE_INIT, borrow_key), ENTRY(KEM_DECAPSULATE, decapsulate),
    OSSL_DISPATCH_END,
};

static const OSSL_ALGORITHM *query(void *provider, int operation, int *no_cache)
{
    static const OSSL_ALGORITHM MANAGERS[] = {{"composed", "provider=composed", KEY_MANAGER, ""},
                                              {0}};
    static const OSSL_ALGORITHM KEMS[] = {{"composed", "provider=composed", KEM, ""}, {0}};
    (void)provider;
    *no_cache = 0;
    return operation == OSSL_OP_KEYMGMT ? MANAGERS : operation == OSSL_OP_KEM ? KEMS : NULL;
}

static int declare_groups(void *provider, const char *capability, OSSL_CALLBACK *declare, void *to)
{
    (void)provider;
    for (const struct group *g = GROUPS; strcmp(capability, "TLS-GROUP") == 0 && g->name; g++) {
        OSSL_PARAM fields[] = {
            OSSL_PARAM_construct_utf8_string("tls-group-name", g->name, 0),
            OSSL_PARAM_construct_utf8_string("tls-group-name-internal", g->name, 0),
            OSSL_PARAM_construct_utf8_string("tls-group-alg", "composed", 0),
            OSSL_PARAM_uint("tls-group-id", &(unsigned){g->code_point}),
            OSSL_PARAM_uint("tls-group-sec-bits", &(unsigned){128}),
            OSSL_PARAM_uint("tls-group-is-kem", &(unsigned){1}),
            OSSL_PARAM_int("tls-min-tls", &(int){TLS1_3_VERSION}),
            OSSL_PARAM_int("tls-max-tls", &(int){0}),
            OSSL_PARAM_int("tls-min-dtls", &(int){-1}),
            OSSL_PARAM_int("tls-max-dtls", &(int){-1}),
            OSSL_PARAM_END,
        };
        if (!declare(fields, to))
            return 0;
    }
    return 1;
}

int OSSL_provider_init(const OSSL_CORE_HANDLE *core, const OSSL_DISPATCH *in,
                       const OSSL_DISPATCH **out, void **provider)
{
    static const OSSL_DISPATCH PROVIDER[] = {
        ENTRY(PROVIDER_QUERY_OPERATION, query),
        ENTRY(PROVIDER_GET_CAPABILITIES, declare_groups),
        OSSL_DISPATCH_END,
    };
    (void)core, (void)in;
    *out = PROVIDER;
    *provider = primitives = OSSL_LIB_CTX_new();
    return primitives != NULL;
}
