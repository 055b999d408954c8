#include "cli/console.h"
#include "cli/steps.h"
#include "cli/transfer.h"

#include <archive.h>
#include <archive_entry.h>
#include <string.h>
#include <unistd.h>

/* The largest download is 6 MB, and the largest file in one 25 MB. */
enum { LARGEST_FILE = 1 << 26, MOST_PARTS = 4 };

/* A file in the publisher's zip, kept as it is but for a line of headings above it. */
typedef struct part {
    const char *published;
    const char *kept;
    const char *option; /* how thaw train takes it; NULL for the terms */
    const char *headings;
    const char *sha256; /* only where a published copy was at hand to take it from */
} part;

typedef struct data_set {
    const char *name;
    part parts[MOST_PARTS];
} data_set;

static const data_set data_sets[] = {
    {"ml-100k",
     {{"README", "README.txt", NULL, ""},
      {"u.data", "ratings.dat", "", "user\titem\trating\ttimestamp\n",
       "06416e597f82b7342361e41163890c81036900f418ad91315590814211dca490"},
      {"u.user", "users.dat", "--users ", "user|age|gender|occupation|zip\n",
       "f120e114da2e8cf314fd28f99417c94ae9ddf1cb6db8ce0e4b5995d40e90e62c"},
      {"u.item", "items.dat", "--items ",
       "item|title|released|video_released|url|unknown|action|adventure|animation|children|comedy|"
       "crime|documentary|drama|fantasy|noir|horror|musical|mystery|romance|sci_fi|thriller|war|"
       "western\n",
       "553841ebc7de3a0fd0d6b62a204ea30c1e651aacfb2814c7a6584ac52f2c5701"}}},
    {"ml-1m",
     {{"README", "README.txt", NULL, ""},
      {"ratings.dat", "ratings.dat", "", "user::item::rating::timestamp\n"},
      {"users.dat", "users.dat", "--users ", "user::gender::age::occupation_code::zip\n"},
      {"movies.dat", "items.dat", "--items ", "item::title::genres\n"}}},
    {"ml-latest-small",
     {{"README.txt", "README.txt", NULL, ""},
      {"ratings.csv", "ratings.csv", "", ""},
      {"movies.csv", "items.csv", "--items ", ""}}},
    {NULL},
};

typedef struct fetching {
    call *call;
    const data_set *set;
    const char *folder;
    transfer zip;
    transfer files[MOST_PARTS];
    int count;
} fetching;

static thaw_status plan(fetching *job) {
    for (; job->count < MOST_PARTS && job->set->parts[job->count].kept; job->count++) {
        char *path = job->files[job->count].path;
        if (snprintf(path, PATH_MAX, "%s/%s", job->folder, job->set->parts[job->count].kept) >=
            PATH_MAX) {
            return MISUSE(job->call, "the folder's name is too long");
        }
        if (access(path, F_OK) == 0) {
            return STOP(job->call, THAW_FILE_ERROR, "%s exists; choose another folder with -o",
                        path);
        }
    }
    return THAW_OK;
}

static thaw_status take_member(fetching *job, struct archive *zip, int at) {
    const part *wanted = &job->set->parts[at];
    transfer *file = &job->files[at];
    size_t first = strlen(wanted->headings);
    file->bytes = call_allocate(job->call, LARGEST_FILE + 1);
    if (!file->bytes) {
        return THAW_NO_MEMORY;
    }
    memcpy(file->bytes, wanted->headings, first);
    la_ssize_t got = 0;
    for (file->size = first; file->size < LARGEST_FILE; file->size += (size_t)got) {
        got = archive_read_data(zip, file->bytes + file->size, LARGEST_FILE - file->size);
        if (got <= 0) {
            break;
        }
    }
    if (got != 0 ||
        (wanted->sha256 && !has_sha256(file->bytes + first, file->size - first, wanted->sha256))) {
        return STOP(job->call, THAW_BAD_INPUT, "%s in %s %s", wanted->published, job->zip.url,
                    got > 0 ? "is larger than it should be" : "fails its checksum");
    }
    return THAW_OK;
}

/* Only the listed members are taken, and under names of our own, so a zip cannot choose a path. */
static thaw_status unpack(fetching *job, struct archive *zip) {
    struct archive_entry *entry = NULL;
    archive_read_support_format_zip(zip);
    bool is_open = archive_read_open_memory(zip, job->zip.bytes, job->zip.size) == ARCHIVE_OK;
    while (is_open && archive_read_next_header(zip, &entry) == ARCHIVE_OK) {
        const char *name = archive_entry_pathname(entry);
        for (int at = 0; name && at < job->count; at++) {
            phrase wanted = {""};
            phrase_add(&wanted, "%s/%s", job->set->name, job->set->parts[at].published);
            STEP(strcmp(name, wanted.text) == 0 && !job->files[at].bytes ? take_member(job, zip, at)
                                                                         : THAW_OK);
        }
    }
    for (int at = 0; at < job->count; at++) {
        if (!job->files[at].bytes) {
            return STOP(job->call, THAW_BAD_INPUT, "%s is not a zip that holds %s", job->zip.url,
                        job->set->parts[at].published);
        }
    }
    return THAW_OK;
}

static thaw_status download(fetching *job) {
    phrase name = {""};
    phrase_add(&name, "%s.zip", job->set->name);
    job->zip = (transfer){&job->call->context, "Fetching", .room = LARGEST_FILE};
    job->zip.bytes = call_allocate(job->call, job->zip.room);
    if (!job->zip.bytes) {
        return THAW_NO_MEMORY;
    }
    transfer_aim(&job->zip, "THAW_MOVIELENS_URL", "https://files.grouplens.org/datasets/movielens",
                 name.text);
    thaw_status status = transfer_request(&job->zip);
    if (status != THAW_OK) {
        return STOP(job->call, status, "cannot fetch %s: %s", job->zip.url, job->zip.cause);
    }
    struct archive *zip = archive_read_new();
    status = zip ? unpack(job, zip) : STOP(job->call, THAW_NO_MEMORY, "out of memory");
    archive_read_free(zip);
    return status;
}

static thaw_status keep(fetching *job) {
    console_begin_saving();
    for (int at = 0; at < job->count; at++) {
        if (!transfer_keep(&job->files[at])) {
            for (int kept = 0; kept < at; kept++) {
                unlink(job->files[kept].path);
            }
            return STOP(job->call, THAW_FILE_ERROR, "%s: %s", job->files[at].path,
                        job->files[at].cause);
        }
    }
    return THAW_OK;
}

/* In the publisher's words: the README's section on the licence, or else all of it. */
static void show_terms(const transfer *readme) {
    char *text = (char *)readme->bytes;
    char *section = strcasestr(text, "usage license");
    while (section && section > text && section[-1] != '\n') {
        section--;
    }
    char *end = section ? strcasestr(section, "\ncitation") : NULL;
    if (end) {
        *end = '\0';
    }
    for (text = section ? section : text; text;) {
        char *line = strsep(&text, "\n");
        line[strcspn(line, "\r")] = '\0';
        for (char *tab = strchr(line, '\t'); tab; tab = strchr(tab, '\t')) {
            *tab = ' ';
        }
        thaw_text_show(line, stdout);
        putchar('\n');
    }
}

static void show_next_step(const fetching *job) {
    printf("This data is GroupLens's, under the terms above. They are also in README.txt.\n\nthaw "
           "train");
    for (int at = 1; at < job->count; at++) {
        printf(" %s", job->set->parts[at].option);
        thaw_text_show(job->files[at].path, stdout);
    }
    printf(" -o %s.thaw\n", job->set->name);
}

static thaw_status run(call *this_call) {
    fetching *job = call_allocate(this_call, sizeof *job);
    if (!job) {
        return THAW_NO_MEMORY;
    }
    job->call = this_call;
    job->set = data_sets;
    while (job->set->name && !value_is(this_call, OPERAND_DATA_SET, job->set->name)) {
        job->set++;
    }
    if (!job->set->name) {
        return MISUSE(this_call, "there is no data set '%s'; choose %s",
                      value_of(this_call, OPERAND_DATA_SET), option_specs[OPERAND_DATA_SET].help);
    }
    job->folder =
        given(this_call, OPTION_FOLDER) ? value_of(this_call, OPTION_FOLDER) : job->set->name;
    STEP(plan(job));
    STEP(download(job));
    STEP(keep(job));
    console_end_progress();
    show_terms(&job->files[0]);
    show_next_step(job);
    return THAW_OK;
}

const command fetch_command = {
    .name = "fetch",
    .summary = "download a MovieLens data set",
    .description = "Downloads a MovieLens data set from GroupLens, shows its terms, and leaves "
                   "ratings and attributes that thaw train reads. It replaces no file. "
                   "THAW_MOVIELENS_URL names a mirror.",
    .example = "thaw fetch ml-100k\n"
               "thaw fetch ml-latest-small -o films\n",
    .options = OPTIONS(OPERAND_DATA_SET, OPTION_FOLDER, OPTION_QUIET, OPTION_HELP),
    .required = OPTIONS(OPERAND_DATA_SET),
    .run = run,
};
