/* The direct SHA-256 functions: EVP's would cost every launch over a millisecond to set up. */
#define OPENSSL_SUPPRESS_DEPRECATED

#include "supervisor/audit/chain.h"

#include <assert.h>
#include <endian.h>
#include <openssl/sha.h>

#include "common/attr.h"

/* A type, then eight bytes of value or length, then the bytes: no two lists hash alike. */
static void add_cell(SHA256_CTX *sha, const struct cell *cell)
{
	unsigned char head[1 + sizeof(uint64_t)] = { (unsigned char)cell->type };
	uint64_t word = cell->len;

	if (cell->type == SQLITE_INTEGER || cell->type == SQLITE_FLOAT)
		memcpy(&word, &cell->integer, sizeof(word));
	word = htobe64(word);
	memcpy(head + 1, &word, sizeof(word));
	SHA256_Update(sha, head, sizeof(head));
	if (cell->len)
		SHA256_Update(sha, cell->bytes, cell->len);
}

struct digest chain_link(enum link_kind kind, const struct digest *previous, struct cells cells)
{
	const unsigned char letter = (unsigned char)kind;
	struct digest link;
	SHA256_CTX sha;

	SHA256_Init(&sha);
	SHA256_Update(&sha, &letter, 1);
	SHA256_Update(&sha, previous->bytes, sizeof(previous->bytes));
	for (size_t i = 0; i < cells.count; i++)
		add_cell(&sha, &cells.items[i]);
	SHA256_Final(link.bytes, &sha);
	return link;
}

struct digest chain_link_columns(enum link_kind kind, const struct digest *previous,
				 sqlite3_stmt *row, int first, int count)
{
	struct cell items[CHAIN_EVENT_CELLS];

	assert((size_t)count <= ARRAY_LEN(items));
	for (int i = 0; i < count; i++)
		items[i] = cell_of_column(row, first + i);
	return chain_link(kind, previous, (struct cells){ items, (size_t)count });
}

struct digest digest_of_text(const char *text)
{
	struct digest digest;
	SHA256_CTX sha;

	SHA256_Init(&sha);
	SHA256_Update(&sha, text, strlen(text));
	SHA256_Final(digest.bytes, &sha);
	return digest;
}

struct digest digest_of_column(sqlite3_stmt *row, int column)
{
	struct cell cell = cell_of_column(row, column);
	struct digest digest = { { 0 } };

	if (cell.type == SQLITE_BLOB && cell.len == sizeof(digest.bytes))
		memcpy(digest.bytes, cell.bytes, cell.len);
	return digest;
}

bool digest_is_in_column(const struct digest *digest, sqlite3_stmt *row, int column)
{
	struct digest stored = digest_of_column(row, column);

	return memcmp(stored.bytes, digest->bytes, sizeof(stored.bytes)) == 0;
}

struct digest_text digest_hex(const struct digest *digest)
{
	static const char digits[] = "0123456789abcdef";
	struct digest_text hex = { "" };

	for (size_t i = 0; i < sizeof(digest->bytes); i++) {
		hex.text[2 * i] = digits[digest->bytes[i] >> 4];
		hex.text[2 * i + 1] = digits[digest->bytes[i] & 15];
	}
	return hex;
}
