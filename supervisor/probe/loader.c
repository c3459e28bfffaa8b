#include "supervisor/probe/loader.h"

#include <link.h>
#include <sys/auxv.h>

static int find_linker(struct dl_phdr_info *object, UNUSED size_t size, void *context)
{
	if (!object->dlpi_addr || object->dlpi_addr != getauxval(AT_BASE))
		return 0;
	*(const char **)context = object->dlpi_name;
	return 1;
}

const char *loader_linker(void)
{
	const char *path = NULL;

	dl_iterate_phdr(find_linker, &path);
	return path;
}

static int add_library(struct dl_phdr_info *object, UNUSED size_t size, void *paths)
{
	if (object->dlpi_name[0] == '/')
		strv_add(paths, object->dlpi_name);
	return 0;
}

void loader_add_libraries(struct strv *paths)
{
	dl_iterate_phdr(add_library, paths);
}
