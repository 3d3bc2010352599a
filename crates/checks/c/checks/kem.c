/* KEMs through the EVP interface. */
#include "checks.h"

EVP_PKEY *generate(struct library library, const char *algorithm, const char *query)
{
    EVP_PKEY *key = NULL;
    EVP_PKEY_CTX *operation = EVP_PKEY_CTX_new_from_name(library.context, algorithm, query);
    REQUIRE(operation && EVP_PKEY_keygen_init(operation) > 0);
    REQUIRE(EVP_PKEY_generate(operation, &key) > 0);
    EVP_PKEY_CTX_free(operation);
    return key;
}

/* Returns null if the provider refuses. */
EVP_PKEY *import(struct library library, const char *algorithm, const char *query, int selection,
                 OSSL_PARAM *parts)
{
    EVP_PKEY *key = NULL;
    EVP_PKEY_CTX *operation = EVP_PKEY_CTX_new_from_name(library.context, algorithm, query);
    REQUIRE(operation && EVP_PKEY_fromdata_init(operation) > 0);
    if (EVP_PKEY_fromdata(operation, &key, selection, parts) <= 0) {
        EVP_PKEY_free(key);
        key = NULL;
    }
    EVP_PKEY_CTX_free(operation);
    return key;
}

void encapsulate(struct library library, EVP_PKEY *key, struct bytes *ciphertext,
                 struct bytes *secret)
{
    EVP_PKEY_CTX *operation = EVP_PKEY_CTX_new_from_pkey(library.context, key, NULL);
    REQUIRE(operation && EVP_PKEY_encapsulate_init(operation, NULL) > 0);
    REQUIRE(EVP_PKEY_encapsulate(operation, NULL, &ciphertext->length, NULL, &secret->length) > 0);
    REQUIRE(ciphertext->length <= sizeof ciphertext->data && secret->length <= sizeof secret->data);
    REQUIRE(EVP_PKEY_encapsulate(operation, ciphertext->data, &ciphertext->length, secret->data,
                                 &secret->length) > 0);
    REQUIRE(secret->length >= 32);
    EVP_PKEY_CTX_free(operation);
}

/* Returns null if the key cannot decapsulate. */
EVP_PKEY_CTX *decapsulator(struct library library, EVP_PKEY *key)
{
    EVP_PKEY_CTX *operation = EVP_PKEY_CTX_new_from_pkey(library.context, key, NULL);
    REQUIRE(operation);
    if (EVP_PKEY_decapsulate_init(operation, NULL) > 0)
        return operation;
    EVP_PKEY_CTX_free(operation);
    return NULL;
}

bool decapsulate_with(EVP_PKEY_CTX *operation, const struct bytes *ciphertext, struct bytes *secret)
{
    secret->length = sizeof secret->data;
    return operation && EVP_PKEY_decapsulate(operation, secret->data, &secret->length,
                                             ciphertext->data, ciphertext->length) > 0;
}

bool decapsulate(struct library library, EVP_PKEY *key, const struct bytes *ciphertext,
                 struct bytes *secret)
{
    EVP_PKEY_CTX *operation = decapsulator(library, key);
    bool done = decapsulate_with(operation, ciphertext, secret);
    EVP_PKEY_CTX_free(operation);
    return done;
}

bool is_from(const EVP_PKEY *key, const char *provider)
{
    return key && strcmp(OSSL_PROVIDER_get0_name(EVP_PKEY_get0_provider(key)), provider) == 0;
}
