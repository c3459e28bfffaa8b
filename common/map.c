#include "common/map.h"

#include <stdint.h>
#include <string.h>

#include "common/alloc.h"

static size_t hash_key(const char *key, size_t len)
{
	/* Seeded by the randomised load address, so that collisions cannot be prepared. */
	static const char anchor;
	uint64_t hash = (uintptr_t)&anchor ^ len;

	while (len > 0) {
		uint64_t word = 0;
		size_t step = len < sizeof(word) ? len : sizeof(word);

		memcpy(&word, key, step);
		hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
		hash ^= hash >> 32;
		key += step;
		len -= step;
	}
	return hash;
}

/* The link that points, or would point, at the entry for `key`. */
static struct map_entry **find_link(const struct map *map, const void *key, size_t len)
{
	size_t hash = hash_key(key, len);
	struct map_entry **link = &map->buckets[hash & (map->bucket_count - 1)];

	while (*link && ((*link)->hash != hash || (*link)->key_len != len ||
			 memcmp((*link)->key, key, len) != 0))
		link = &(*link)->next;
	return link;
}

static void grow(struct map *map)
{
	size_t count = map->bucket_count ? map->bucket_count * 2 : 16;
	struct map_entry **buckets = xcalloc(count, sizeof(struct map_entry *));

	for (size_t i = 0; i < map->bucket_count; i++) {
		for (struct map_entry *entry = map->buckets[i], *next; entry; entry = next) {
			next = entry->next;
			entry->next = buckets[entry->hash & (count - 1)];
			buckets[entry->hash & (count - 1)] = entry;
		}
	}
	free(map->buckets);
	map->buckets = buckets;
	map->bucket_count = count;
}

void *map_get(const struct map *map, const void *key, size_t key_len)
{
	const struct map_entry *entry = map->count ? *find_link(map, key, key_len) : NULL;

	return entry ? entry->value : NULL;
}

bool map_has(const struct map *map, const void *key, size_t key_len)
{
	return map->count && *find_link(map, key, key_len);
}

void *map_put(struct map *map, const void *key, size_t key_len, void *value)
{
	if (map->count >= map->bucket_count)
		grow(map);

	struct map_entry **link = find_link(map, key, key_len);
	if (!*link) {
		*link = xcalloc(1, sizeof(**link) + key_len + 1);
		(*link)->hash = hash_key(key, key_len);
		(*link)->key_len = key_len;
		memcpy((*link)->key, key, key_len);
		map->count++;
	}

	void *previous = (*link)->value;
	(*link)->value = value;
	return previous;
}

void *map_remove(struct map *map, const void *key, size_t key_len)
{
	struct map_entry **link = map->count ? find_link(map, key, key_len) : NULL;

	if (!link || !*link)
		return NULL;

	struct map_entry *entry = *link;
	void *value = entry->value;
	*link = entry->next;
	map->count--;
	free(entry);
	return value;
}

bool map_add_text(struct map *map, const char *text)
{
	size_t before = map->count;

	map_put(map, text, strlen(text), NULL);
	return map->count > before;
}

const struct map_entry *map_next(const struct map *map, const struct map_entry *entry)
{
	if (entry && entry->next)
		return entry->next;
	for (size_t i = entry ? (entry->hash & (map->bucket_count - 1)) + 1 : 0;
	     i < map->bucket_count; i++)
		if (map->buckets[i])
			return map->buckets[i];
	return NULL;
}

void map_fini(struct map *map, void (*free_value)(void *value))
{
	for (size_t i = 0; i < map->bucket_count; i++) {
		for (struct map_entry *entry = map->buckets[i], *next; entry; entry = next) {
			next = entry->next;
			if (free_value)
				free_value(entry->value);
			free(entry);
		}
	}
	free(map->buckets);
	*map = (struct map){ 0 };
}
