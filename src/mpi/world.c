/* No result is checked: MPI's default handler ends the whole job on any error. */
#include "mpi/world.h"

#include <mpi.h>
#include <sched.h>
#include <unistd.h>

/* MPI counts in an int, so more than this many bytes or numbers go in several calls. */
enum { MOST_AT_ONCE = 1 << 27, MICROSECONDS_TO_REST = 1000 };

/* How long a process that has failed waits to hear that the others met the same fault. */
static const double SECONDS_OF_PATIENCE = 2;

static int own_rank;
static int world_size;
static int neighbours;   /* on this machine, itself included */
static MPI_Comm endings; /* apart, since the others may be anywhere in their work */
static bool is_compared;

static int next_count(int64_t count, int64_t done) {
    return count - done > MOST_AT_ONCE ? MOST_AT_ONCE : count > done ? (int)(count - done) : 0;
}

static void reduce(void *host, void *values, int64_t count, thaw_storage storage,
                   thaw_reduction how) {
    (void)host;
    MPI_Datatype types[] = {[THAW_INT32S] = MPI_INT32_T,
                            [THAW_INT64S] = MPI_INT64_T,
                            [THAW_FLOATS] = MPI_FLOAT,
                            [THAW_DOUBLES] = MPI_DOUBLE};
    int size = 0;
    MPI_Type_size(types[storage], &size);
    for (int64_t done = 0; done < count; done += MOST_AT_ONCE) {
        MPI_Allreduce(MPI_IN_PLACE, (char *)values + done * size, next_count(count, done),
                      types[storage], how == THAW_SUM ? MPI_SUM : MPI_MAX, MPI_COMM_WORLD);
    }
}

static void broadcast(void *host, thaw_parcel parcel) {
    (void)host;
    for (int64_t done = 0; done < parcel.size; done += MOST_AT_ONCE) {
        MPI_Bcast((char *)parcel.bytes + done, next_count(parcel.size, done), MPI_BYTE, parcel.rank,
                  MPI_COMM_WORLD);
    }
}

/* What is left of a parcel, as much as one call takes. Nothing goes to or comes from nobody. */
static thaw_parcel next_part(thaw_parcel whole, int64_t done) {
    int count = next_count(whole.size, done);
    return count ? (thaw_parcel){(char *)whole.bytes + done, count, whole.rank}
                 : (thaw_parcel){.rank = MPI_PROC_NULL};
}

static void swap(void *host, thaw_parcel sent, thaw_parcel received) {
    (void)host;
    for (int64_t done = 0; done < sent.size || done < received.size; done += MOST_AT_ONCE) {
        thaw_parcel out = next_part(sent, done);
        thaw_parcel in = next_part(received, done);
        MPI_Sendrecv(out.bytes, (int)out.size, MPI_BYTE, out.rank, 0, in.bytes, (int)in.size,
                     MPI_BYTE, in.rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

thaw_team world_join(int *count, char ***words) {
    int provided = 0;
    MPI_Comm machine = MPI_COMM_NULL;
    MPI_Init_thread(count, words, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &own_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world_size);
    MPI_Comm_dup(MPI_COMM_WORLD, &endings);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_size(machine, &neighbours);
    MPI_Comm_free(&machine);
    return (thaw_team){own_rank, world_size, NULL, reduce, broadcast, swap};
}

int world_cores(void) {
    cpu_set_t bound;
    int share = (int)sysconf(_SC_NPROCESSORS_ONLN) / neighbours;
    if (sched_getaffinity(0, sizeof bound, &bound) == 0 && CPU_COUNT(&bound) < share) {
        share = CPU_COUNT(&bound);
    }
    return share > 1 ? share : 1;
}

int world_compare(bool has_failed) {
    /* These outlive a comparison that is given up. */
    static int lowest;
    static MPI_Request request;
    double deadline = MPI_Wtime() + SECONDS_OF_PATIENCE;
    lowest = has_failed ? own_rank : world_size;
    MPI_Iallreduce(MPI_IN_PLACE, &lowest, 1, MPI_INT, MPI_MIN, endings, &request);
    while (!has_failed || MPI_Wtime() < deadline) {
        int is_done = 0;
        MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
        if (is_done) {
            is_compared = true;
            return lowest < world_size ? lowest : -1;
        }
        usleep(MICROSECONDS_TO_REST);
    }
    return own_rank;
}

void world_leave(int exit_status) {
    if (!is_compared) {
        MPI_Abort(MPI_COMM_WORLD, exit_status);
    }
    MPI_Finalize();
}
