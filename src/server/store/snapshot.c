#include "server/store/snapshot.h"

#include "server/store/gather.h"
#include "server/store/moments.h"

/* Tending rests this many times as long as it works. */
static const double REST = 30;

snapshot *snapshot_take(showcase *shown) {
    pthread_mutex_lock(&shown->taking);
    snapshot *current = shown->current;
    if (current) {
        current->holders++;
    }
    pthread_mutex_unlock(&shown->taking);
    return current;
}

void release_snapshot(snapshot **held) {
    snapshot *old = *held;
    if (old && --old->holders == 0) {
        thaw_view_free(old->catalogue);
        release_generation(&old->trained);
        free(old);
    }
}

static bool read_catalogue(task *work, snapshot *made, thaw_data *data) {
    STEADY_LOG(work);
    made->position = log_position(work);
    return gather_catalogue(work, data);
}

static bool build(task *work, showcase *shown, generation *trained) {
    OWNED(thaw_data) data = NULL;
    OWNED(snapshot) made = allocate(work, sizeof *made);
    NEED(made);
    made->holders = 1;
    made->trained = trained;
    trained->holders++;
    NEED(succeeds(work, thaw_data_new(&work->context, &data)) && read_catalogue(work, made, data));
    NEED(succeeds(work, thaw_view_open(&work->context, trained->model, data, &made->catalogue)));
    pthread_mutex_lock(&shown->taking);
    snapshot *old = shown->current;
    shown->current = made;
    made->holders++;
    pthread_mutex_unlock(&shown->taking);
    release_snapshot(&old);
    return true;
}

/* With a NULL model, the current one stays. */
static bool publish(task *work, showcase *shown, generation *trained) {
    pthread_mutex_lock(&shown->building);
    trained = trained ? trained : shown->current->trained;
    task own = {.context.threads = 1, .database = work->database, .trained = trained};
    double start = steady_now();
    bool is_built = build(&own, shown, trained);
    shown->rests_until = steady_now() + REST * (steady_now() - start);
    pthread_mutex_unlock(&shown->building);
    return is_built || FAIL(work, own.failure, "%s", own.context.message);
}

bool snapshot_refresh(task *work, showcase *shown) {
    return publish(work, shown, NULL);
}

bool snapshot_tend(task *work, showcase *shown) {
    OWNED(snapshot) now = snapshot_take(shown);
    return steady_now() < shown->rests_until || log_position(work) == now->position ||
           snapshot_refresh(work, shown);
}

bool snapshot_install(task *work, showcase *shown, const model_file *file) {
    OWNED(generation) trained = NULL;
    NEED(generation_open(work, file, &trained));
    const generation *before = work->trained;
    work->trained = trained;
    trained->absorbed = measure_absorbed(work);
    work->trained = before;
    return !work->failure && publish(work, shown, trained);
}
