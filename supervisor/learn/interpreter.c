#include "supervisor/learn/interpreter.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "common/alloc.h"
#include "common/fd.h"

#define SCRIPT_LINE 256 /* as much as the kernel reads */

static char *script_interpreter(const char *bytes, size_t len)
{
	AUTO_FREE char *line = xstrndup(bytes + 2, MIN(len, SCRIPT_LINE) - 2);
	const char *name = line + strspn(line, " \t");
	size_t name_len = strcspn(name, " \t\n");

	return name_len ? xstrndup(name, name_len) : NULL;
}

static bool holds(size_t len, uint64_t offset, uint64_t size)
{
	return offset <= len && size <= len - offset;
}

/* Only 64-bit programs can run under ppsup. */
static char *elf_interpreter(const char *bytes, size_t len)
{
	Elf64_Ehdr header;
	Elf64_Phdr segment;

	memcpy(&header, bytes, sizeof(header));
	if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_phentsize != sizeof(segment) ||
	    !holds(len, header.e_phoff, header.e_phnum * sizeof(segment)))
		return NULL;
	for (size_t i = 0; i < header.e_phnum; i++) {
		memcpy(&segment, bytes + header.e_phoff + i * sizeof(segment), sizeof(segment));
		if (segment.p_type != PT_INTERP)
			continue;
		if (segment.p_filesz < 2 || segment.p_filesz > PATH_MAX ||
		    !holds(len, segment.p_offset, segment.p_filesz))
			return NULL;
		return xstrndup(bytes + segment.p_offset, segment.p_filesz);
	}
	return NULL;
}

char *interpreter_named_in(const char *bytes, size_t len)
{
	if (len > 2 && memcmp(bytes, "#!", 2) == 0)
		return script_interpreter(bytes, len);
	if (len >= sizeof(Elf64_Ehdr) && memcmp(bytes, ELFMAG, SELFMAG) == 0)
		return elf_interpreter(bytes, len);
	return NULL;
}

/* Mapped, since patchelf moves the name to the far end of what may be a huge file. */
char *interpreter_of(const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_NOFOLLOW | O_CLOEXEC);
	struct stat st;

	if (fd < 0 || fstat(fd, &st) < 0 || !S_ISREG(st.st_mode))
		return NULL;

	char *bytes = mmap(NULL, (size_t)st.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (bytes == MAP_FAILED)
		return NULL;

	char *name = interpreter_named_in(bytes, (size_t)st.st_size);
	munmap(bytes, (size_t)st.st_size);
	return name;
}
