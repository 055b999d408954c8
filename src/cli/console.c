#include "cli/console.h"

#include "cli/options.h"

#include <ctype.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define ERASE_REST "\033[K"

enum { EXIT_BY_SIGNAL = 128, BAR_WIDTH = 30, USUAL_WIDTH = 80, MICROSECONDS_TO_STOP = 300000 };
static const double first_draw_after = 0.3;
static const double redraw_after = 0.1;

/* Atomic, because a signal may arrive on any thread. */
static atomic_int stop_signal;
static atomic_bool saving;
static atomic_bool bar_drawn;

static bool bar_wanted;
static double next_draw;

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Safe in a signal handler, as the next two are. */
static void write_unbuffered(const char *text) {
    ssize_t written = write(STDERR_FILENO, text, strlen(text));
    (void)written;
}

static void erase_bar(void) {
    if (atomic_exchange(&bar_drawn, false)) {
        write_unbuffered("\r" ERASE_REST);
    }
}

void console_exit_if_stopped(void) {
    if (stop_signal) {
        erase_bar();
        write_unbuffered("thaw: stopped\n");
        /* Not exit, whose flush could wait for ever on a full pipe. */
        _exit(EXIT_BY_SIGNAL + stop_signal);
    }
}

static void draw_bar(const char *stage, int64_t done, int64_t total) {
    static unsigned turn;
    phrase line = {""};
    phrase_add(&line, "%s ", stage);
    line.text[0] = (char)toupper((unsigned char)line.text[0]);
    if (total > 0) {
        double share = done < total ? (double)done / (double)total : 1;
        for (int at = 0; at < BAR_WIDTH; at++) {
            phrase_add(&line, "%s%c", at == 0 ? "[" : "", at + 1 <= share * BAR_WIDTH ? '#' : '.');
        }
        phrase_add(&line, "] %3d%%", (int)(share * 100));
    } else {
        phrase_add(&line, "%c", "|/-\\"[turn++ % 4]);
    }
    /* A line that wraps could not be erased. */
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    int room = size.ws_col ? size.ws_col - 1 : USUAL_WIDTH;
    while (thaw_text_show(line.text, NULL) > room) {
        line.text[strlen(line.text) - 1] = '\0';
    }
    bar_drawn = true;
    fputc('\r', stderr);
    thaw_text_show(line.text, stderr);
    fputs(ERASE_REST, stderr);
    fflush(stderr);
}

static bool on_progress(void *host, const char *stage, int64_t done, int64_t total) {
    (void)host;
    if (bar_wanted && seconds_now() >= next_draw) {
        draw_bar(stage, done, total);
        next_draw = seconds_now() + redraw_after;
    }
    return stop_signal == 0;
}

static void on_notice(void *host, const char *text) {
    (void)host;
    console_say(text);
}

/* The first signal asks the library to stop. If it cannot hear, as when it waits for a pipe, the
 * alarm or a second signal ends the process, unless that would leave a temporary file. */
static void on_signal(int number) {
    int none = 0;
    if (!atomic_compare_exchange_strong(&stop_signal, &none, number) && !saving) {
        console_exit_if_stopped();
    }
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = MICROSECONDS_TO_STOP}, NULL);
}

static void catch_signals(void) {
    /* Without SA_RESTART, so that a blocked read returns. */
    struct sigaction action = {.sa_handler = on_signal};
    struct sigaction hangup;
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGALRM, &action, NULL);
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) { /* nohup */
        sigaction(SIGHUP, &action, NULL);
    }
    signal(SIGPIPE, SIG_DFL); /* a reader that has had enough ends us quietly */
    signal(SIGXFSZ, SIG_IGN); /* a write past the size limit fails instead */
}

void console_open(thaw_context *context, bool quiet) {
    const char *terminal = getenv("TERM");
    bar_wanted = !quiet && isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
    next_draw = seconds_now() + first_draw_after;
    context->progress = on_progress;
    context->notice = quiet ? NULL : on_notice;
    catch_signals();
}

void console_end_progress(void) {
    bar_wanted = false;
    erase_bar();
}

void console_say(const char *text) {
    erase_bar();
    fputs("thaw: ", stderr);
    thaw_text_show(text, stderr);
    fputc('\n', stderr);
}

void console_begin_saving(void) {
    saving = true;
}
