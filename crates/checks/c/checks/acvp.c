/* Answers NIST's ML-DSA cases through the provider. */
#include "checks.h"

#if OPENSSL_VERSION_PREREQ(3, 5)

struct request {
    const char *algorithm, *interface;
    struct bytes key, message, context, extra;
};

static OSSL_PARAM octets(const char *name, struct bytes *value)
{
    return OSSL_PARAM_construct_octet_string(name, value->data, value->length);
}

static void print_part(EVP_PKEY *key, const char *name)
{
    struct bytes part;
    REQUIRE(EVP_PKEY_get_octet_string_param(key, name, part.data, sizeof part.data, &part.length));
    print_hex(part.data, part.length);
}

static void make_key(struct library library, struct request *request)
{
    OSSL_PARAM seed[] = {octets(OSSL_PKEY_PARAM_ML_DSA_SEED, &request->key), OSSL_PARAM_END};
    EVP_PKEY *key = NULL;
    EVP_PKEY_CTX *operation = EVP_PKEY_CTX_new_from_name(library.context, request->algorithm, NULL);
    REQUIRE(operation && EVP_PKEY_keygen_init(operation) > 0);
    REQUIRE(EVP_PKEY_CTX_set_params(operation, seed) > 0 && EVP_PKEY_generate(operation, &key) > 0);
    REQUIRE(is_from(key, "kemlane"));
    print_part(key, OSSL_PKEY_PARAM_PUB_KEY);
    print_part(key, OSSL_PKEY_PARAM_PRIV_KEY);
    EVP_PKEY_CTX_free(operation);
    EVP_PKEY_free(key);
}

/* OpenSSL has no HashML-DSA, so this builds its M' (FIPS 204, algorithm 4). */
static void prehash(struct library library, struct request *request)
{
    EVP_MD *hash = EVP_MD_fetch(library.context, request->interface, NULL);
    EVP_MD_CTX *state = EVP_MD_CTX_new();
    REQUIRE(hash && state && EVP_DigestInit(state, hash));
    REQUIRE(EVP_DigestUpdate(state, request->message.data, request->message.length));
    unsigned char *at = request->message.data;
    *at++ = 1;
    *at++ = request->context.length;
    at = mempcpy(at, request->context.data, request->context.length);
    REQUIRE(i2d_ASN1_OBJECT(OBJ_nid2obj(EVP_MD_get_type(hash)), &at) > 0);
    bool is_shake = EVP_MD_xof(hash);
    size_t length = !is_shake ? EVP_MD_get_size(hash) : EVP_MD_is_a(hash, "SHAKE-128") ? 32 : 64;
    REQUIRE(is_shake ? EVP_DigestFinalXOF(state, at, length) : EVP_DigestFinal(state, at, NULL));
    request->message.length = at + length - request->message.data;
    EVP_MD_CTX_free(state);
    EVP_MD_free(hash);
}

static OSSL_PARAM interface_option(struct library library, struct request *request)
{
    static int no = 0, yes = 1;
    if (strcmp(request->interface, "pure") == 0)
        return octets(OSSL_SIGNATURE_PARAM_CONTEXT_STRING, &request->context);
    if (strcmp(request->interface, "mu") == 0)
        return OSSL_PARAM_construct_int(OSSL_SIGNATURE_PARAM_MU, &yes);
    if (strcmp(request->interface, "internal") != 0)
        prehash(library, request);
    return OSSL_PARAM_construct_int(OSSL_SIGNATURE_PARAM_MESSAGE_ENCODING, &no);
}

static void sign_or_verify(struct library library, struct request *request, bool signs)
{
    OSSL_PARAM parts[] = {octets(signs ? "priv" : "pub", &request->key), OSSL_PARAM_END};
    EVP_PKEY *key = import(library, request->algorithm, NULL, EVP_PKEY_KEYPAIR, parts);
    REQUIRE(is_from(key, "kemlane"));
    EVP_PKEY_CTX *operation = EVP_PKEY_CTX_new_from_pkey(library.context, key, NULL);
    EVP_SIGNATURE *scheme = EVP_SIGNATURE_fetch(library.context, request->algorithm, NULL);
    REQUIRE(operation && scheme && EVP_SIGNATURE_get0_provider(scheme) == library.kemlane);
    OSSL_PARAM options[] = {interface_option(library, request), OSSL_PARAM_END, OSSL_PARAM_END};
    struct bytes *message = &request->message, *extra = &request->extra;
    if (signs) {
        int yes = 1;
        struct bytes signature = {.length = sizeof signature.data};
        options[1] = extra->length
                         ? octets(OSSL_SIGNATURE_PARAM_TEST_ENTROPY, extra)
                         : OSSL_PARAM_construct_int(OSSL_SIGNATURE_PARAM_DETERMINISTIC, &yes);
        REQUIRE(EVP_PKEY_sign_message_init(operation, scheme, options) > 0);
        REQUIRE(EVP_PKEY_sign(operation, signature.data, &signature.length, message->data,
                              message->length) > 0);
        print_hex(signature.data, signature.length);
    } else {
        REQUIRE(EVP_PKEY_verify_message_init(operation, scheme, options) > 0);
        int verdict = EVP_PKEY_verify(operation, extra->data, extra->length, message->data,
                                      message->length);
        printf(verdict == 1 ? "true" : "false");
        ERR_clear_error();
    }
    EVP_SIGNATURE_free(scheme);
    EVP_PKEY_CTX_free(operation);
    EVP_PKEY_free(key);
}

/* Each line of input is keyGen|sigGen|sigVer ALGORITHM pure|internal|mu|HASH, and then in hex
 * the key or seed, the message, the context, and the randomness or the signature. */
void answer_acvp(char **arguments)
{
    (void)arguments;
    struct library library = open_with_kemlane();
    for (char *words[7]; read_words(words, COUNT(words)); putchar('\n')) {
        struct request request = {.algorithm = words[1], .interface = words[2]};
        parse_hex(&request.key, words[3]);
        parse_hex(&request.message, words[4]);
        parse_hex(&request.context, words[5]);
        parse_hex(&request.extra, words[6]);
        if (strcmp(words[0], "keyGen") == 0)
            make_key(library, &request);
        else
            sign_or_verify(library, &request, strcmp(words[0], "sigGen") == 0);
    }
    close_library(library);
}

#endif
