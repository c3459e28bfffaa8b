libppsup_a_SOURCES += tui/fields.h tui/words.c tui/words.h
