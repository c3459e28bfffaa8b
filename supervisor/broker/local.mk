libppsup_a_SOURCES += \
	supervisor/broker/address.c supervisor/broker/address.h \
	supervisor/broker/base64.c supervisor/broker/base64.h \
	supervisor/broker/chain.c supervisor/broker/chain.h \
	supervisor/broker/channel.c supervisor/broker/channel.h \
	supervisor/broker/inference.h \
	supervisor/broker/store.c supervisor/broker/store.h \
	supervisor/broker/trust.c supervisor/broker/trust.h \
	supervisor/broker/url.c supervisor/broker/url.h \
	supervisor/run/network.c supervisor/run/network.h supervisor/run/network_state.h \
	supervisor/run/network_doors.c supervisor/run/network_needs.c \
	supervisor/run/network_pins.c supervisor/run/network_pins.h \
	supervisor/run/network_process.c supervisor/run/network_verdicts.c
