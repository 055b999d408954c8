#include "io/read/bytes.h"

#include "base/numbers.h"
#include "io/read/stretch.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

enum { DISK_BLOCK = 1 << 16, MOST_LISTED = 8 };

static const char workbook[] =
    "a spreadsheet workbook (.xlsx, .xls or .ods); save the sheet as CSV";

static thaw_status fail_as_archive(const byte_source *source) {
    const char *cause = archive_error_string(source->archive);
    return REFUSE(source->file, 0, "it is damaged or cut short: %s",
                  cause ? cause : "it cannot be unpacked");
}

static bool is_zip(const byte_source *source) {
    return archive_format(source->archive) == ARCHIVE_FORMAT_ZIP;
}

static const char *last_part(const char *path) {
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

/* The name of the next file that is asked for, or NULL. macOS adds hidden ones to every zip. */
static const char *next_member(const byte_source *source, int *outcome) {
    struct archive_entry *entry = NULL;
    for (;;) {
        *outcome = archive_read_next_header(source->archive, &entry);
        if (*outcome != ARCHIVE_OK && *outcome != ARCHIVE_WARN) {
            return NULL;
        }
        const char *name = archive_entry_pathname(entry);
        name = name ? name : "(a name in another encoding)";
        bool is_wanted =
            source->member ? strcmp(name, source->member) == 0 : *last_part(name) != '.';
        if (is_wanted && archive_entry_filetype(entry) == AE_IFREG) {
            return name;
        }
    }
}

/* Cuts the path back to the file on disk, where it goes on into a zip. */
static thaw_status find_file(byte_source *source, char *path) {
    struct stat facts = {0};
    int cause = stat(path, &facts) == 0 ? 0 : errno;
    while (cause == ENOTDIR && strrchr(path, '/')) {
        *strrchr(path, '/') = '\0';
        source->member = source->file->path + strlen(path) + 1;
        cause = stat(path, &facts) == 0 ? 0 : errno;
    }
    if (cause || S_ISDIR(facts.st_mode)) {
        return FAIL(source->file->context, THAW_FILE_ERROR, "%s", strerror(cause ? cause : EISDIR));
    }
    source->size = facts.st_size;
    return THAW_OK;
}

thaw_status bytes_open(input *file, byte_source *source) {
    *source = (byte_source){.file = file, .archive = archive_read_new()};
    if (!source->archive) {
        return FAIL(file->context, THAW_NO_MEMORY, "out of memory");
    }
    char *path = NULL;
    if (strcmp(file->path, "-") != 0) {
        TRY(arena_print(file->context, &file->memory, &path, "%s", file->path));
        TRY(find_file(source, path));
    }
    archive_read_support_filter_gzip(source->archive);
    archive_read_support_filter_zstd(source->archive);
    archive_read_support_filter_xz(source->archive);
    archive_read_support_filter_bzip2(source->archive);
    archive_read_support_format_zip(source->archive);
    archive_read_support_format_raw(source->archive);
    archive_read_support_format_empty(source->archive);
    if (archive_read_open_filename(source->archive, path, DISK_BLOCK) != ARCHIVE_OK) {
        int cause = archive_errno(source->archive);
        return cause > 0 && cause != EILSEQ
                   ? FAIL(file->context, THAW_FILE_ERROR, "%s", strerror(cause))
                   : fail_as_archive(source);
    }
    int outcome = ARCHIVE_OK;
    const char *name = next_member(source, &outcome);
    if (!name && outcome != ARCHIVE_EOF) {
        return fail_as_archive(source);
    }
    if (source->member && (!name || !is_zip(source))) {
        return FAIL(file->context, THAW_FILE_ERROR, "%s holds no such file", path);
    }
    snprintf(source->taken, sizeof source->taken, "%s", name ? name : "");
    source->is_ended = !name;
    return THAW_OK;
}

#define MARK(bytes) bytes, sizeof(bytes) - 1

static thaw_status refuse_other_formats(input *file, const char *bytes, size_t count) {
    static const struct {
        size_t at;
        const char *mark;
        size_t length;
        const char *what;
    } formats[] = {
        {0, MARK("PAR1\x15"),
         "a Parquet file; convert it to CSV, as with "
         "duckdb -c \"COPY 'in.parquet' TO 'out.csv'\""},
        {0, MARK("\xD0\xCF\x11\xE0"), workbook},
        {0, MARK("ARROW1\0"), "an Arrow or Feather file; convert it to CSV"},
        {0, MARK("SQLite format 3\0"), "an SQLite database; export with sqlite3 -csv -header"},
        {0, MARK("%PDF-"), "a PDF document; export the table as CSV"},
        {0, MARK("<!DOCTYPE"), "a web page, as a failed download leaves; get the table again"},
        {0, MARK("<?xml"), "an XML document; export the table as CSV"},
        {8, MARK("{\"__metadata__\""), "a model, not a table"},
        {257, MARK("ustar\0"), "a tar archive; unpack it first"},
        {257, MARK("ustar  \0"), "a tar archive; unpack it first"},
    };
    for (int at = 0; at < COUNT_OF(formats); at++) {
        if (count >= formats[at].at + formats[at].length &&
            memcmp(bytes + formats[at].at, formats[at].mark, formats[at].length) == 0) {
            return REFUSE(file, 0, "this is %s", formats[at].what);
        }
    }
    return THAW_OK;
}

thaw_status bytes_read(byte_source *source, char *bytes, int64_t room, int64_t *count) {
    if (source->file->stretch) {
        bool is_plain = archive_filter_count(source->archive) == 1 && !is_zip(source);
        return is_plain ? stretch_read(source, bytes, room, count) : THAW_BAD_INPUT;
    }
    for (*count = 0; *count < room && !source->is_ended;) {
        la_ssize_t got =
            archive_read_data(source->archive, bytes + *count, (size_t)(room - *count));
        if (got < 0) {
            return fail_as_archive(source);
        }
        source->is_ended = got == 0;
        *count += got;
    }
    if (source->delivered == 0) {
        TRY(refuse_other_formats(source->file, bytes, (size_t)*count));
    }
    source->delivered += *count;
    int64_t packed = archive_filter_bytes(source->archive, -1);
    if (source->delivered > FREE_EXPANSION && source->delivered / MOST_EXPANSION > packed) {
        return REFUSE(
            source->file, 0,
            "it expands to more than %d times its size; if that is right, unpack it first",
            MOST_EXPANSION);
    }
    return report_progress(source->file->context, "Reading", packed, source->size);
}

static thaw_status refuse_other_members(const byte_source *source, thaw_status status) {
    char listed[400] = "";
    int count = 0;
    int outcome = ARCHIVE_OK;
    for (const char *name = source->taken; name; name = next_member(source, &outcome)) {
        if (strcmp(name, "[Content_Types].xml") == 0 || strncmp(name, "xl/", 3) == 0 ||
            strcmp(name, "mimetype") == 0) {
            return REFUSE(source->file, 0, "this is %s", workbook);
        }
        size_t used = strlen(listed);
        if (count++ < MOST_LISTED) {
            snprintf(listed + used, sizeof listed - used, "%s%s", used ? ", " : "", name);
        }
    }
    if (count > 1) {
        return REFUSE(source->file, 0, "this zip holds %d files (%s%s); name one as FILE.zip/NAME",
                      count, listed, count > MOST_LISTED ? ", ..." : "");
    }
    return status;
}

thaw_status bytes_close(byte_source *source, thaw_status status) {
    bool is_read = status == THAW_OK || status == THAW_BAD_INPUT;
    if (is_read && *source->taken && !source->member && is_zip(source)) {
        status = refuse_other_members(source, status);
    }
    archive_read_free(source->archive);
    return status;
}
