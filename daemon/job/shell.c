#include "daemon/job/shell.h"

#include "common/duration.h"
#include "common/env.h"
#include "common/text.h"
#include "daemon/job/id.h"
#include "daemon/job/sleepers.h"
#include "daemon/job/sudo.h"
#include "daemon/job/transport.h"
#include "daemon/os/log.h"
#include "daemon/os/loop.h"

#include <string.h>

#define IDLE_TIME (5 * MINUTE)
#define STEADY_TIME (10 * SECOND) /* a link that lasts this long resets the back-off */
#define FIRST_RETRY INT64_C(50)
#define SLOWEST_EAGER_RETRY (3 * SECOND)
#define SLOWEST_RETRY (5 * MINUTE)

enum phase {
    CLOSED,
    GREETING,
    CHECKING_SUDO,
    BECOMING_ROOT,
    GREETING_ROOT,
    READY
};

struct request {
    char *text, *password;
    shell_reply_fn *on_reply;
    void *data;
    bool sent, retried;
};

struct shell {
    char *host;
    bool sudo, starter;
    json_object *client_env;
    struct link *link;
    enum phase phase;
    int64_t ready_at;
    int failures;
    char *kind, *forget_key, *trouble;
    GQueue requests;     /* all sent, once READY */
    GHashTable *watched; /* ids that have a watcher on this link */
    GHashTable *sleepers;
    struct event *connect, *retry, *quiet;
};

static GHashTable *shells;

static void answer_request(struct request *request, const struct shell_outcome *outcome)
{
    if (request->on_reply)
        request->on_reply(outcome, request->data);
    secret_free(request->password);
    g_free(request->text);
    g_free(request);
}

static void close_link(struct shell *shell)
{
    g_clear_pointer(&shell->link, link_close);
    g_hash_table_remove_all(shell->watched);
    event_del(shell->quiet);
    shell->phase = CLOSED;
}

static void shell_free(struct shell *shell)
{
    close_link(shell);
    event_free(shell->connect);
    event_free(shell->retry);
    event_free(shell->quiet);
    g_hash_table_unref(shell->watched);
    g_hash_table_unref(shell->sleepers);
    json_object_put(shell->client_env);
    g_free(shell->host);
    g_free(shell->kind);
    g_free(shell->forget_key);
    g_free(shell->trouble);
    g_free(shell);
}

/* Waiting for jobs to end, and for the host to come back. */

static void on_retry(evutil_socket_t fd, short what, void *data)
{
    struct shell *shell = data;
    sleepers_wake(shell->sleepers, NULL);
}

static void schedule_retry(struct shell *shell)
{
    int64_t slowest = sleepers_any_eager(shell->sleepers) ? SLOWEST_EAGER_RETRY : SLOWEST_RETRY;
    if (g_hash_table_size(shell->sleepers))
        timer_set(shell->retry, MIN(FIRST_RETRY << MIN(shell->failures, 16), slowest));
}

void shell_await(struct shell *shell, const char *id, const char *password, bool eager, struct event *wake)
{
    sleepers_add(shell->sleepers, wake, id, eager);
    if (!id && (eager || !evtimer_pending(shell->retry, NULL)))
        schedule_retry(shell);
    else if (id && g_hash_table_add(shell->watched, g_strdup(id)))
        shell_ask(shell, request_watch(id), password, NULL, NULL);
}

void shell_forget(struct shell *shell, struct event *wake)
{
    g_hash_table_remove(shell->sleepers, wake);
}

/* A link that watches a job is probed, since a dead one is silent too. Any other is closed in the end. */
static void on_quiet(evutil_socket_t fd, short what, void *data)
{
    struct shell *shell = data;
    if (g_hash_table_size(shell->watched))
        shell_ask(shell, g_strdup(":"), NULL, NULL, NULL);
    else
        close_link(shell);
}

static void start_quiet_time(struct shell *shell)
{
    int64_t patience = transport_patience(shell->host);
    bool watching = g_hash_table_size(shell->watched) > 0;
    if (shell->requests.length || (!patience && (watching || !shell->sudo)))
        event_del(shell->quiet);
    else
        timer_set(shell->quiet, watching ? patience / 3 : IDLE_TIME);
}

/* The life of a link. */

static void fail_link(struct shell *shell, const GError *error, bool transient)
{
    bool was_ready = shell->phase == READY;
    shell->failures = was_ready && now_ms() - shell->ready_at > STEADY_TIME ? 0 : shell->failures + 1;
    if (error_code(error) == ERR_UNREACHABLE && !shell->trouble)
        log_warning("%s", error->message);
    text_set(&shell->trouble, error->message);
    close_link(shell);
    schedule_retry(shell);

    /* The first request opened the link. Those that joined it may have a key or password that it lacked. */
    GQueue unanswered = shell->requests, failed = G_QUEUE_INIT;
    g_queue_init(&shell->requests);
    struct request *request;
    for (bool first = true; (request = g_queue_pop_head(&unanswered)); first = false) {
        bool again = request->on_reply && !request->retried && (was_ready || !first);
        request->retried = true;
        g_queue_push_tail(again ? &shell->requests : &failed, request);
    }
    if (shell->requests.length)
        event_active(shell->connect, EV_TIMEOUT, 0);
    while ((request = g_queue_pop_head(&failed)))
        answer_request(request, &(struct shell_outcome){error, transient, request->sent});
    if (shell->starter && !shell->requests.length)
        shell_free(shell);
}

static void on_lost(const char *said, void *data)
{
    struct shell *shell = data;
    shell->link = NULL;
    g_autoptr(GError) error = NULL;
    bool transient = transport_explain(shell->host, said, shell->forget_key, &error);
    fail_link(shell, error, transient);
}

static void on_notice(const char *text, void *data)
{
    struct shell *shell = data;
    const char *rest = text + strcspn(text, " ");
    rest += *rest != '\0';
    if (g_str_has_prefix(text, "ended ") && g_hash_table_remove(shell->watched, rest)) {
        sleepers_wake(shell->sleepers, rest);
    } else if (g_str_has_prefix(text, "link ")) {
        text_set(&shell->kind, g_str_equal(rest, "libssh") ? "libssh" : "ssh");
    } else if (g_str_has_prefix(text, "forget-key ") && !shell->forget_key) {
        shell->forget_key = text_plain(rest, -1);
    }
}

static void send_request(void *item, void *data)
{
    struct request *request = item;
    struct shell *shell = data;
    request->sent = true;
    link_send(shell->link, request->text);
}

static void become_ready(struct shell *shell)
{
    shell->phase = READY;
    shell->ready_at = now_ms();
    text_set(&shell->trouble, NULL);
    g_queue_foreach(&shell->requests, send_request, shell);
    if (evtimer_pending(shell->retry, NULL))
        timer_set(shell->retry, 0);
}

/* Takes `request`. */
static void take_step(struct shell *shell, enum phase phase, char *request)
{
    shell->phase = phase;
    (phase == BECOMING_ROOT ? link_hand_over : link_send)(shell->link, request);
    secret_free(request);
}

static const char *opening_password(struct shell *shell)
{
    return ((struct request *)g_queue_peek_head(&shell->requests))->password;
}

static void continue_opening(struct shell *shell, const char *sudo)
{
    if (shell->phase == GREETING && shell->sudo)
        take_step(shell, CHECKING_SUDO, request_check_sudo(shell->starter, opening_password(shell)));
    else if (shell->phase == CHECKING_SUDO && g_strcmp0(sudo, "needless") != 0)
        take_step(shell, BECOMING_ROOT,
                  sudo_prefix(g_strcmp0(sudo, "password") ? NULL : opening_password(shell)));
    else if (shell->phase == BECOMING_ROOT)
        take_step(shell, GREETING_ROOT, request_greet(NULL));
    else
        become_ready(shell);
}

static void on_reply(int status, const char *bytes, size_t length, void *data)
{
    struct shell *shell = data;
    g_autoptr(GError) error = NULL;
    g_auto(host_answer_t) answer = {0};
    g_autofree char *refusal = status ? host_refusal_parse(bytes, length) : NULL;
    if (refusal && shell->phase == CHECKING_SUDO)
        sudo_explain(shell->host, refusal, &error);
    else if (refusal)
        fail(&error, ERR_FAILED, "%s: %s", shell->host, refusal);
    else
        host_answer_parse(shell->host, bytes, length, &answer);

    if (shell->phase != READY && error) {
        fail_link(shell, error, false);
    } else if (shell->phase != READY) {
        continue_opening(shell, answer.sudo);
    } else {
        answer_request(g_queue_pop_head(&shell->requests), &(struct shell_outcome){error, .answer = answer});
        (shell->starter ? shell_free : start_quiet_time)(shell);
    }
}

static void on_connect(evutil_socket_t fd, short what, void *data)
{
    static const struct link_handlers handlers = {on_reply, on_notice, on_lost};
    struct shell *shell = data;
    bool local = g_str_equal(shell->host, HOST_LOCAL);
    g_auto(GStrv) env = env_of_client(shell->client_env);
    g_autoptr(GError) error = NULL;
    text_set(&shell->forget_key, NULL);
    shell->link = transport_open(shell->host, env, shell->starter, &handlers, shell, &error);
    /* Local jobs are in one place, whatever HOME a client has. */
    if (shell->link)
        take_step(shell, GREETING, request_greet(local ? g_get_home_dir() : NULL));
    else
        fail_link(shell, error, false);
}

void shell_ask(struct shell *shell, char *text, const char *password, shell_reply_fn *reply, void *data)
{
    struct request *request = g_new(struct request, 1);
    *request = (struct request){text, g_strdup(password), reply, data};
    g_queue_push_tail(&shell->requests, request);
    event_del(shell->quiet);
    if (shell->phase == READY)
        send_request(request, shell);
    else if (shell->phase == CLOSED)
        event_active(shell->connect, EV_TIMEOUT, 0);
}

static struct shell *shell_new(const char *host, bool sudo, bool starter, json_object *client_env)
{
    struct shell *shell = g_new(struct shell, 1);
    *shell = (struct shell){
        .host = g_strdup(host),
        .kind = g_str_equal(host, HOST_LOCAL) ? g_strdup("sh") : NULL,
        .sudo = sudo,
        .starter = starter,
        .client_env = json_object_get(client_env),
        .watched = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .sleepers = sleepers_new(),
        .connect = evtimer_new(loop_base(), on_connect, shell),
        .retry = evtimer_new(loop_base(), on_retry, shell),
        .quiet = evtimer_new(loop_base(), on_quiet, shell),
    };
    return shell;
}

struct shell *shell_new_starter(const char *host, bool sudo, json_object *client_env)
{
    return shell_new(host, sudo, true, client_env);
}

struct shell *shell_get(const char *host, bool sudo, json_object *client_env)
{
    if (!shells)
        shells = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree char *key = g_strconcat(sudo ? "root " : "", host, NULL);
    struct shell *shell = g_hash_table_lookup(shells, key);
    if (!shell)
        g_hash_table_insert(shells, g_steal_pointer(&key), shell = shell_new(host, sudo, false, NULL));
    if (client_env) {
        json_object_get(client_env);
        json_object_put(shell->client_env);
        shell->client_env = client_env;
    }
    return shell;
}

const char *shell_link_kind(const struct shell *shell)
{
    return shell->kind;
}

const char *shell_trouble(const struct shell *shell)
{
    return shell->trouble;
}
