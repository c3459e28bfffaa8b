/* What programs do with their arguments, as far as it takes more than a rule to say. */
#ifndef PPSUP_FILTERS_COMMAND_PROGRAMS_H
#define PPSUP_FILTERS_COMMAND_PROGRAMS_H

#include "filters/command/command.h"

struct program;

/* Follows a command, and returns what it prints. */
typedef struct value program_follower(const struct command *command, const struct program *program);

/* Each list has spaces between its items, and may be NULL. */
struct program {
	const char *names;
	program_follower *follow;
	const char *valued;  /* the options that take a value */
	const char *special; /* options or words whose meaning the follower gives */
	unsigned int skip;   /* operands that come before those that matter */
	bool matches_itself; /* the follower holds the command against the rules */
};

/* Each table ends with a row without names. */
extern const struct program shell_programs[];
extern const struct program wrapper_programs[];
extern const struct program iterator_programs[];
extern const struct program git_programs[];
extern const struct program file_programs[];
extern const struct program network_programs[];
extern const struct program interpreter_programs[];

/* Follows the exec of the reading's call, under each name that its program goes by. */
void program_run_call(struct reading *reading);

/* Follows the program that the first word names, and returns what it prints. */
struct value program_run(struct reading *reading, const struct value *words, size_t count,
			 struct value input);

/* Follows text that `command` hands to a new shell, with or without parameters. */
struct value program_run_script(const struct command *command, struct value script,
				struct values parameters);
struct value program_run_text(const struct command *command, struct value text);

/*
 * Returns the index of the word that names the program that a wrapper is to run. The wrapper's
 * special options hold shell text, which is followed on the way.
 */
size_t program_pass_own_arguments(const struct command *command, const struct program *program);

#endif
