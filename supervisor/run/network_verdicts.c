/*
 * Answers the broker's questions. It may lie in them, so who is asking comes from our own notes,
 * and every host, path and name is checked again.
 */
#include <errno.h>

#include "common/alloc.h"
#include "common/clock.h"
#include "common/escape.h"
#include "common/text.h"
#include "supervisor/run/network_connections.h"
#include "supervisor/run/network_pins.h"

#define MAX_REFUSAL_BYTES 4096

/* A question from the broker that has no answer yet. */
struct inquiry {
	struct call call;
	struct assessment assessment;
	struct strv texts;	 /* that `call` points to */
	struct hearing *hearing; /* NULL while a program is being hashed */
};

static void send_verdict(const struct connection *connection, uint32_t grant, const char *refusal)
{
	struct network *network = connection->network;

	if (grant)
		process_send_changes(network);
	channel_send(
		network->channel,
		&(struct message){ { .type = MSG_VERDICT, .id = connection->id, .flags = grant },
				   .text = { refusal } });
}

/* For the body of a 403, which a person or a model will read. */
static void refuse(const struct connection *connection, const char *what, const char *why,
		   const char *remedy)
{
	AUTO_BUF struct buf text = { 0 };

	buf_add_text(&text, "ppsup, which supervises this program, refused to let it ");
	escape_add(&text, what, strnlen(what, MAX_REFUSAL_BYTES / 8));
	buf_add_text(&text, ".\nWhy: ");
	escape_add(&text, why, strnlen(why, MAX_REFUSAL_BYTES));
	buf_add_text(&text, "\nTrying again will not help. Ask the user to ");
	if (*remedy)
		buf_printf(&text, "add '%s' to 'ppsup exec', or to ", remedy);
	buf_add_text(&text, "allow it in the policy and run 'ppsup reload'.\n");
	send_verdict(connection, 0, buf_text(&text));
}

static struct host_ruling rule_on(const struct connection *connection, const struct strv *exes,
				  const char *method, const char *path)
{
	return ruling_for_host(connection->network->config.policy,
			       &(struct host_query){ connection->place.host, connection->place.port,
						     exes, method, path });
}

/* A grant covers a path as it is spelt, and a denial also as a server might read it. */
static struct host_ruling rule_on_request(const struct connection *connection, const char *method,
					  const char *path)
{
	const struct strv *exes = &connection->caller->exes;
	AUTO_BUF struct buf lax = { 0 };

	if (path)
		url_add_lax_path(&lax, path);
	if (path && !text_equal(path, lax.data)) {
		struct host_ruling ruling = rule_on(connection, exes, method, lax.data);

		if (ruling.standing == HOST_DENIED)
			return ruling;
	}
	return rule_on(connection, exes, method, path);
}

static bool has_request_rules(const struct policy *policy, const struct place *place)
{
	for (size_t i = 0; i < policy->layer_count; i++) {
		for (size_t j = 0; j < policy->layers[i].host_count; j++) {
			const struct host_rule *rule = policy->layers[i].hosts[j];

			if (rule->http_count && host_matches(rule->host, place->host) &&
			    host_rule_has_port(rule, place->port))
				return true;
		}
	}
	return policy->inference.provider && text_equal(place->host, INFERENCE_HOST);
}

static uint32_t grant_for(const struct connection *connection)
{
	const struct network *network = connection->network;

	if (!rule_on(connection, &connection->caller->exes, NULL, NULL).inspect)
		return GRANT_ALLOWED;
	if (has_request_rules(network->config.policy, &connection->place))
		return GRANT_ALLOWED | GRANT_INSPECT | GRANT_REQUESTS_ONLY;
	/* An optional credential that the user does not have is no reason to look inside. */
	for (size_t i = 0; i < network->credential_hosts.count; i++)
		if (host_matches(network->credential_hosts.items[i], connection->place.host))
			return GRANT_ALLOWED | GRANT_INSPECT;
	return GRANT_ALLOWED;
}

void verdict_abandon(struct connection *connection)
{
	struct inquiry *inquiry = connection->inquiry;

	if (!inquiry)
		return;
	if (inquiry->hearing)
		judge_withdraw(inquiry->hearing, false);
	strv_fini(&inquiry->texts);
	free(inquiry);
	connection->inquiry = NULL;
}

static void conclude(struct connection *connection, bool allowed, enum decider decided_by)
{
	const struct inquiry *inquiry = connection->inquiry;
	AUTO_BUF struct buf what = { 0 }, why = { 0 }, remedy = { 0 };

	if (allowed && inquiry->call.op == OP_CONNECT) {
		connection->allowed = true;
		connection->by_person =
			decided_by == DECIDED_BY_HUMAN || decided_by == DECIDED_BY_REMEMBERED;
		connection->standing = inquiry->call.net.ruling.standing;
		connection->grant = grant_for(connection);
	}
	if (allowed) {
		send_verdict(connection, grant_for(connection), NULL);
	} else {
		call_add_description(&inquiry->call, &what);
		assessment_add_reasons(&inquiry->assessment, &why);
		assessment_add_remedy(&inquiry->assessment, &inquiry->call, &remedy);
		if (decided_by == DECIDED_BY_HUMAN)
			buf_add_text(&why, "; the user was asked, and said no");
		refuse(connection, buf_text(&what), buf_text(&why), buf_text(&remedy));
	}
	verdict_abandon(connection);
}

static void on_reply(void *context, const struct reply *reply)
{
	struct connection *connection = context;

	connection->inquiry->hearing = NULL;
	conclude(connection, reply->allow, reply->decided_by);
}

static void on_hashed(void *context);

/*
 * Checks the pin of each program without which the policy would not allow the call, or would look
 * inside the connection. Those that it can do without are set aside first, the most distant first.
 */
static int check_programs(struct connection *connection, const char *method, const char *path,
			  struct err *err)
{
	struct network *network = connection->network;
	const struct caller *caller = connection->caller;
	const bool tunnelled = !method && !rule_on(connection, &caller->exes, NULL, NULL).inspect;
	AUTO_STRV struct strv needed = { 0 };

	for (size_t i = caller->exes.count; i-- > 0;) {
		AUTO_STRV struct strv others = { 0 };

		/* No program, but an empty list would mean an unknown one. */
		strv_add(&others, "/");
		strv_add_all(&others, &needed);
		for (size_t j = 0; j < i; j++)
			strv_add(&others, caller->exes.items[j]);

		struct host_ruling without = rule_on(connection, &others, method, path);
		if (without.standing == HOST_ALLOWED && !(tunnelled && without.inspect))
			continue;
		if (!network->pins)
			network->pins = pins_new(&(struct pins_config){
				network->config.base, network->config.workspace_state_dir,
				on_hashed, network });

		int rc = pins_check(network->pins, caller->exes.items[i], caller->pids[i], err);
		if (rc < 0)
			return rc;
		strv_add(&needed, caller->exes.items[i]);
	}
	return 0;
}

/* Returns false if it must be tried again once a program has been hashed. */
static bool find_ruling(struct connection *connection, struct net_facts *net)
{
	const char *path = connection->path;
	struct err err;

	net->ruling = rule_on_request(connection, net->method, path);
	if (net->ruling.standing == HOST_ALLOWED) {
		int rc = check_programs(connection, net->method, path, &err);

		if (rc == -EAGAIN)
			return false;
		if (rc < 0) {
			network_say_once(connection->network, err.text);
			net->ruling.standing = HOST_WRONG_BINARY;
		}
	}
	/* Whoever let the connection through is not asked the same again for each request. */
	if (net->method && net->ruling.standing == HOST_UNLISTED &&
	    connection->standing == HOST_UNLISTED)
		net->ruling.standing = HOST_ALLOWED;
	return true;
}

static void pursue(struct connection *connection)
{
	struct judge *judge = connection->network->config.judge;
	struct inquiry *inquiry = connection->inquiry;
	const struct question_facts facts = { &inquiry->call, &inquiry->assessment };

	if (!find_ruling(connection, &inquiry->call.net))
		return;
	inquiry->call.now_us = clock_steady_us();
	judge_assess(judge, &inquiry->call, &inquiry->assessment);
	if (inquiry->assessment.verdict == VERDICT_QUEUE && !connection->network->finishing)
		inquiry->hearing = judge_ask(judge, &facts, on_reply, connection);
	if (!inquiry->hearing)
		conclude(connection,
			 judge_settle(judge, &inquiry->call, &inquiry->assessment, NULL),
			 inquiry->assessment.decided_by);
}

static void on_hashed(void *context)
{
	const struct map *connections = &((struct network *)context)->connections;

	for (const struct map_entry *entry = NULL; (entry = map_next(connections, entry));) {
		struct connection *connection = entry->value;

		if (connection->inquiry && !connection->inquiry->hearing)
			pursue(connection);
	}
}

static void start_over(struct connection *connection)
{
	judge_withdraw(connection->inquiry->hearing, false);
	connection->inquiry->hearing = NULL;
	pursue(connection);
}

void connections_stop_asking(struct network *network)
{
	for (const struct map_entry *entry = NULL;
	     (entry = map_next(&network->connections, entry));) {
		struct connection *connection = entry->value;

		if (connection->inquiry && connection->inquiry->hearing)
			start_over(connection);
	}
}

static struct call call_for(const struct connection *connection, enum op op)
{
	return (struct call){ .op = op,
			      .actor = connection->caller->actor,
			      .now_us = clock_steady_us(),
			      .net = { connection->place.host, connection->place.port } };
}

static struct inquiry *begin_inquiry(struct connection *connection, enum op op)
{
	connection->inquiry = xcalloc(1, sizeof(*connection->inquiry));
	connection->inquiry->call = call_for(connection, op);
	return connection->inquiry;
}

static const char *keep_text(struct inquiry *inquiry, const char *text)
{
	if (!*text)
		return NULL;
	strv_add(&inquiry->texts, text);
	return inquiry->texts.items[inquiry->texts.count - 1];
}

bool verdict_on_connect(struct connection *connection, const struct message *message)
{
	struct place place = { .port = (uint16_t)message->head.port };
	struct err ignored;

	if (!place.port ||
	    host_normalise(message->text[0], strlen(message->text[0]), place.host, &ignored) < 0)
		return false;
	connection_log_traffic(connection);
	connection->place = place;
	connection->allowed = false;
	connection->granted_address = (union address){ 0 };
	connection_forget_request(connection);
	begin_inquiry(connection, OP_CONNECT);
	pursue(connection);
	return true;
}

bool verdict_on_request(struct connection *connection, const struct message *message)
{
	AUTO_BUF struct buf normal = { 0 };
	struct err ignored;

	if (!connection->allowed || !*message->text[0] ||
	    url_normalise(message->text[1], &normal, &ignored) < 0 ||
	    !text_equal(buf_text(&normal), message->text[1]))
		return false;

	struct inquiry *inquiry = begin_inquiry(connection, OP_HTTP);
	connection_forget_request(connection);
	connection->method = xstrdup(message->text[0]);
	connection->path = xstrndup(message->text[1], strcspn(message->text[1], "?"));
	inquiry->call.net.method = connection->method;
	inquiry->call.net.url = keep_text(inquiry, message->text[1]);
	inquiry->call.net.secret_rule = keep_text(inquiry, message->text[2]);
	inquiry->call.net.canary = keep_text(inquiry, message->text[3]);
	inquiry->call.net.bytes_out = message->head.bytes_out;
	pursue(connection);
	return true;
}

static bool is_named(const struct connection *connection, const char *name)
{
	const struct host_query query = { name, connection->place.port, &connection->caller->exes };
	struct host_ruling ruling = ruling_for_host(connection->network->config.policy, &query);

	if (connection->by_person && text_equal(name, connection->place.host))
		return true;
	return ruling.standing == HOST_ALLOWED && ruling.rule &&
	       text_equal(ruling.rule->host, name);
}

/* Only a rule or a person that named this very address opens it. A wildcard does not. */
static bool address_granted(const struct connection *connection, const union address *address)
{
	if (is_named(connection, address_text(address).text))
		return true;
	return text_equal(connection->place.host, "localhost") &&
	       address_classify(address) == ADDRESS_LOOPBACK && is_named(connection, "localhost");
}

bool verdict_on_address(struct connection *connection, const struct message *message)
{
	const struct place *place = &connection->place;
	struct place literal = { .port = place->port };
	AUTO_BUF struct buf remedy = { 0 };
	union address address;

	if (!connection->allowed || !address_parse(message->text[0], place->port, &address))
		return false;
	if (address_granted(connection, &address)) {
		connection->granted_address = address;
		send_verdict(connection, connection->grant, NULL);
		return true;
	}
	text_copy(literal.host, sizeof(literal.host), address_text(&address).text);
	buf_add_text(&remedy, "--allow-host ");
	place_add(&remedy, &literal, 0);

	AUTO_FREE char *what = xasprintf("connect to %s:%u", place->host, place->port);
	AUTO_FREE char *why =
		xasprintf("%s is a %s address, which needs a grant of its own", literal.host,
			  address_class_name(address_classify(&address)));
	AUTO_FREE char *line = xasprintf("denied: %s: %s; allow with %s", what, why, remedy.data);
	connection_log(
		connection,
		(struct audit_event){ .op = "connect", .reasons = why, .remedy = remedy.data });
	network_say_once(connection->network, line);
	refuse(connection, what, why, buf_text(&remedy));
	return true;
}

void verdict_record_sent(const struct connection *connection, uint64_t bytes)
{
	struct call call = call_for(connection, OP_CONNECT);

	/* The filters have seen the size of each request already. */
	if (!connection->allowed || connection->method || !bytes)
		return;
	call.net.bytes_out = bytes;
	call.net.ruling = rule_on(connection, &connection->caller->exes, NULL, NULL);
	judge_record(connection->network->config.judge, &call, true);
}

static bool is_still_allowed(const struct connection *connection)
{
	enum host_standing now =
		rule_on_request(connection, connection->method, connection->path).standing;
	const union address *address = &connection->granted_address;

	if (address->any.sa_family && !address_granted(connection, address))
		return false;
	return (now == HOST_ALLOWED || now == connection->standing) &&
	       !(grant_for(connection) & ~connection->grant);
}

/* The question may be moot now, and even if it is not, the rule that it points to has gone. */
static void review_question(struct connection *connection)
{
	struct net_facts *net = &connection->inquiry->call.net;
	enum host_standing before = net->ruling.standing;

	if (!find_ruling(connection, net) || net->ruling.standing != before)
		start_over(connection);
}

/* A tunnel or a WebSocket is never judged again, so one that could not be opened now is cut. */
void network_review(struct network *network)
{
	for (const struct map_entry *entry = NULL;
	     (entry = map_next(&network->connections, entry));) {
		struct connection *connection = entry->value;

		if (connection->inquiry && connection->inquiry->hearing)
			review_question(connection);
		if (!connection->allowed || is_still_allowed(connection))
			continue;
		connection_log(connection,
			       (struct audit_event){ .op = "connect",
						     .reasons = "cut by a change of policy" });
		channel_send(network->channel,
			     &(struct message){ .head = { MSG_DROP, connection->id } });
	}
}
