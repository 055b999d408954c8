/* Metrics, in Prometheus's text format. */
#include "server/api/handlers.h"
#include "server/api/routes.h"

#include <math.h>

enum { CLASSES = 6, BUCKETS = 9, NO_ROUTE = MOST_ROUTES - 1 };

static const double bounds[BUCKETS] = {0.00025, 0.001, 0.0025, 0.01, 0.025, 0.1, 1, 10, INFINITY};

static struct tally {
    atomic_llong answers[CLASSES]; /* by the status's first digit */
    atomic_llong within[BUCKETS];  /* each in the first bucket that it fits */
    atomic_llong microseconds;
} tallies[MOST_ROUTES];

void count_answer(const request *asked, int status, double seconds) {
    struct tally *own = &tallies[asked->route ? asked->route - routes : NO_ROUTE];
    int bucket = 0;
    while (seconds > bounds[bucket]) {
        bucket++;
    }
    own->answers[status / 100]++;
    own->within[bucket]++;
    own->microseconds += (long long)(seconds * 1e6);
}

static void introduce(FILE *stream, const char *name, const char *type, const char *help) {
    fprintf(stream, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void begin_line(FILE *stream, const char *name, int at) {
    fprintf(stream, "%s{method=\"%s\",route=\"%s\"", name, at == NO_ROUTE ? "" : routes[at].method,
            at == NO_ROUTE ? "" : routes[at].path);
}

static void write_answers(FILE *stream) {
    introduce(stream, "thaw_requests_total", "counter", "Requests answered.");
    for (int at = 0; at < MOST_ROUTES; at++) {
        for (int digit = 0; digit < CLASSES; digit++) {
            if (tallies[at].answers[digit]) {
                begin_line(stream, "thaw_requests_total", at);
                fprintf(stream, ",status=\"%dxx\"} %lld\n", digit, tallies[at].answers[digit] + 0);
            }
        }
    }
}

static void write_times(FILE *stream) {
    introduce(stream, "thaw_request_seconds", "histogram", "Time from a request to its answer.");
    for (int at = 0; at < MOST_ROUTES; at++) {
        long long count = 0;
        for (int bucket = 0; tallies[at].microseconds && bucket < BUCKETS; bucket++) {
            count += tallies[at].within[bucket];
            begin_line(stream, "thaw_request_seconds_bucket", at);
            if (isinf(bounds[bucket])) {
                fprintf(stream, ",le=\"+Inf\"} %lld\n", count);
            } else {
                fprintf(stream, ",le=\"%g\"} %lld\n", bounds[bucket], count);
            }
        }
        if (count) {
            begin_line(stream, "thaw_request_seconds_sum", at);
            fprintf(stream, "} %.6f\n", (double)tallies[at].microseconds / 1e6);
            begin_line(stream, "thaw_request_seconds_count", at);
            fprintf(stream, "} %lld\n", count);
        }
    }
}

static void write_state(FILE *stream, request *asked) {
    const engine *self = asked->engine;
    const generation *trained = asked->work.trained;
    const struct {
        const char *name;
        const char *type;
        const char *help;
        double value;
    } figures[] = {
        {"thaw_writes_total", "counter", "Writes in the log.", (double)log_position(&asked->work)},
        {"thaw_writes_absorbed", "gauge", "Writes that the model holds.",
         (double)trained->absorbed},
        {"thaw_model_generation", "gauge", "Rises with each model.", trained->file.number},
        {"thaw_model_saved_seconds", "gauge", "When the model was saved.", trained->saved},
        {"thaw_training", "gauge", "1 while retraining.", self->is_training},
        {"thaw_trainings_total", "counter", "Retrainings that succeeded.",
         (double)self->trainings[0]},
        {"thaw_training_failures_total", "counter", "Those that failed.",
         (double)self->trainings[1]},
    };
    for (size_t at = 0; at < sizeof figures / sizeof *figures; at++) {
        introduce(stream, figures[at].name, figures[at].type, figures[at].help);
        fprintf(stream, "%s %.15g\n", figures[at].name, figures[at].value);
    }
}

bool show_metrics(request *asked) {
    size_t size = 0;
    FILE *stream = open_memstream(&asked->text, &size);
    NEED(allocated(&asked->work, stream));
    write_answers(stream);
    write_times(stream);
    write_state(stream, asked);
    asked->media = "text/plain; version=0.0.4; charset=utf-8";
    return allocated(&asked->work, fclose(stream) == 0 ? asked->text : NULL) &&
           !asked->work.failure;
}
