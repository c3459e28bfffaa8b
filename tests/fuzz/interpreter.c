/* The "#!" line and the ELF header of a program that a run made. */
#include <stdint.h>
#include <stdlib.h>

#include "supervisor/learn/interpreter.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	free(interpreter_named_in((const char *)data, size));
	return 0;
}
