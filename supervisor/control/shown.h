/*
 * What clients are shown, as JSON. All text that a run can influence passes through here and is
 * redacted. Escaping is left to whoever prints it.
 */
#ifndef PPSUP_CONTROL_SHOWN_H
#define PPSUP_CONTROL_SHOWN_H

#include <jansson.h>

#include "supervisor/control/questions.h"
#include "supervisor/control/server.h"

/* Each returns a new reference. NULL text gives null. */
json_t *shown_text(struct patterns *patterns, const char *text);
json_t *shown_answer(struct patterns *patterns, const struct answer *answer);
json_t *shown_question(const struct questions_config *config, const char *id,
		       const struct question_facts *facts);
json_t *shown_verdict(const struct control_config *config, const struct audit_event *event,
		      int64_t time_us);
json_t *shown_run(const struct control_config *config, int64_t started_us);

#endif
