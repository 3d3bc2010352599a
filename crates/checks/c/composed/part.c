#include "part.h"

OSSL_LIB_CTX *primitives;

EVP_PKEY *generate_part(const struct part *part)
{
    return EVP_PKEY_Q_keygen(primitives, NULL, part->algorithm, part->curve);
}

EVP_PKEY *import_part(const struct part *part, const unsigned char *share)
{
    OSSL_PARAM fields[] = {
        OSSL_PARAM_octet_string(OSSL_PKEY_PARAM_PUB_KEY, (void *)share, part->offer_length),
        OSSL_PARAM_END,
        OSSL_PARAM_END,
    };
    if (part->curve)
        fields[1] = OSSL_PARAM_construct_utf8_string("group", (char *)part->curve, 0);
    EVP_PKEY *key = NULL;
    EVP_PKEY_CTX *operation = EVP_PKEY_CTX_new_from_name(primitives, part->algorithm, NULL);
    if (operation && EVP_PKEY_fromdata_init(operation) > 0)
        EVP_PKEY_fromdata(operation, &key, EVP_PKEY_PUBLIC_KEY, fields);
    EVP_PKEY_CTX_free(operation);
    return key;
}

bool export_part(const struct part *part, EVP_PKEY *key, unsigned char *share)
{
    size_t length;
    return EVP_PKEY_get_octet_string_param(key, OSSL_PKEY_PARAM_ENCODED_PUBLIC_KEY, share,
                                           part->offer_length, &length) &&
           length == part->offer_length;
}

static bool agree(EVP_PKEY *private, EVP_PKEY *public, unsigned char *secret, size_t length)
{
    EVP_PKEY_CTX *operation = EVP_PKEY_CTX_new_from_pkey(primitives, private, NULL);
    bool done = EVP_PKEY_derive_init(operation) > 0 &&
                EVP_PKEY_derive_set_peer(operation, public) > 0 &&
                EVP_PKEY_derive(operation, secret, &length) > 0;
    EVP_PKEY_CTX_free(operation);
    return done;
}

bool encapsulate_part(const struct part *part, EVP_PKEY *key, unsigned char *reply,
                      unsigned char *secret)
{
    size_t reply_length = part->reply_length, secret_length = part->secret_length;
    if (part->curve) {
        EVP_PKEY *own = generate_part(part);
        bool done = own && export_part(part, own, reply) && agree(own, key, secret, secret_length);
        EVP_PKEY_free(own);
        return done;
    }
    EVP_PKEY_CTX *operation = EVP_PKEY_CTX_new_from_pkey(primitives, key, NULL);
    bool done = EVP_PKEY_encapsulate_init(operation, NULL) > 0 &&
                EVP_PKEY_encapsulate(operation, reply, &reply_length, secret, &secret_length) > 0;
    EVP_PKEY_CTX_free(operation);
    return done;
}

bool decapsulate_part(const struct part *part, EVP_PKEY *key, const unsigned char *reply,
                      unsigned char *secret)
{
    size_t length = part->secret_length;
    if (part->curve) {
        EVP_PKEY *peer = import_part(part, reply);
        bool done = peer && agree(key, peer, secret, length);
        EVP_PKEY_free(peer);
        return done;
    }
    EVP_PKEY_CTX *operation = EVP_PKEY_CTX_new_from_pkey(primitives, key, NULL);
    bool done = EVP_PKEY_decapsulate_init(operation, NULL) > 0 &&
                EVP_PKEY_decapsulate(operation, secret, &length, reply, part->reply_length) > 0;
    EVP_PKEY_CTX_free(operation);
    return done;
}
