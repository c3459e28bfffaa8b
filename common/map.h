/*
 * A hash table from byte strings to pointers. It copies keys and borrows values. Zero is an
 * empty one. Whoever fills it from outside input bounds its `count`.
 */
#ifndef PPSUP_COMMON_MAP_H
#define PPSUP_COMMON_MAP_H

#include <stdbool.h>
#include <stddef.h>

struct map {
	struct map_entry **buckets;
	size_t bucket_count;
	size_t count;
};

struct map_entry {
	struct map_entry *next;
	size_t hash;
	void *value;
	size_t key_len;
	char key[]; /* followed by a terminator */
};

void *map_get(const struct map *map, const void *key, size_t key_len);
bool map_has(const struct map *map, const void *key, size_t key_len);

/* These return the value that was there before, or NULL. */
void *map_put(struct map *map, const void *key, size_t key_len, void *value);
void *map_remove(struct map *map, const void *key, size_t key_len);

/* For a map used as a set of strings. Returns whether `text` is new to it. */
bool map_add_text(struct map *map, const char *text);

/* The entry after `entry`, or the first after NULL, in no useful order. */
const struct map_entry *map_next(const struct map *map, const struct map_entry *entry);

/* Empties the map. `free_value` may be NULL. */
void map_fini(struct map *map, void (*free_value)(void *value));

#endif
