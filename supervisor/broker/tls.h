/* Both ends of an inspected connection, and the run's own certificate authority. */
#ifndef PPSUP_BROKER_TLS_H
#define PPSUP_BROKER_TLS_H

#include <openssl/ssl.h>

#include "common/buf.h"
#include "common/map.h"

/* Zero is one with nothing to trust. Each part is made when it is first needed. */
struct tls {
	struct buf trusted; /* PEM */
	EVP_PKEY *authority_key;
	X509 *authority;
	EVP_PKEY *leaf_key;
	struct map leaves; /* by host */
	SSL_CTX *server;
	SSL_CTX *client;
};

/* Adds the authority's certificate as PEM. Its key never leaves this process. */
bool tls_add_authority(struct tls *tls, struct buf *out);

/* These return NULL if OpenSSL fails. */
SSL *tls_pose_as(struct tls *tls, const char *host);
SSL *tls_reach(struct tls *tls, const char *host);

/* Why a handshake has just failed. */
const char *tls_failure(const SSL *ssl);

#endif
