libppsup_a_SOURCES += rules/answers.c rules/answers.h
