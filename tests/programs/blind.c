/* Linked into tests/ppsup-blind in place of the tracer's judgement: every call is resumed. */
#include "supervisor/trace/request.h"

struct outcome decode_blindly(struct request *request) __asm__("__wrap_request_decode");

struct outcome decode_blindly(UNUSED struct request *request)
{
	return RESUME;
}

bool confirm_blindly(void) __asm__("__wrap_exec_confirm");

bool confirm_blindly(void)
{
	return true;
}
