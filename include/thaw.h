/* thaw: a recommender engine for new users and new items.
 *
 * Gather events in a thaw_data, train a thaw_model, open a thaw_view on it, and ask the view
 * questions. Every answer is a thaw_table.
 *
 * - A function that can fail takes a thaw_context first and returns a thaw_status. On failure the
 *   context's message names the cause, and any handle it was to return is NULL.
 * - Each handle has one free function, which accepts NULL. Strings passed in are UTF-8 and are
 *   copied where they are kept.
 * - A zeroed option struct asks for the defaults.
 * - Models, views and tables never change once made, so many threads may read one at a time,
 *   each with a context of its own.
 */
#ifndef THAW_H
#define THAW_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

#define THAW_VERSION "0.1.0"

#define THAW_API __attribute__((visibility("default")))
#define THAW_CHECKED __attribute__((warn_unused_result))

/* The version of the library that is loaded. */
THAW_API const char *thaw_version(void);

/* ---- Calls ---- */

typedef enum thaw_status {
    THAW_OK,
    THAW_BAD_ARGUMENT, /* an unknown model or option, or a value out of range */
    THAW_BAD_INPUT,    /* data or a model file that cannot be used */
    THAW_FILE_ERROR,   /* the system refused a read or a write */
    THAW_NO_MEMORY,
    THAW_CANCELLED,
    THAW_DEVICE_ERROR, /* the GPU cannot be used, or failed */
} thaw_status;

/* Where training and thaw_similarity do their heavy work; docs/gpu.md says what has a form for a
 * GPU, and other such calls fail there. Queries always use the CPU. */
typedef enum thaw_device { THAW_ON_CPU, THAW_ON_CUDA } thaw_device;

/* What the host lends to a call. Callbacks are optional and run only on the calling thread. */
typedef struct thaw_context {
    int threads; /* 0: every core */
    /* Called often during long work; total is 0 where it is unknown. Return false to cancel. */
    bool (*progress)(void *host, const char *stage, int64_t done, int64_t total);
    /* Something the user should know, such as rows that were skipped. */
    void (*notice)(void *host, const char *text);
    void *host;
    /* Gives the path of a published file, such as THAW_IMAGENET_WEIGHTS, which the host may first
     * have to download; the library never does. On failure it sets the message. */
    thaw_status (*fetch)(struct thaw_context *context, const char *name, const char **path);
    const struct thaw_team *team; /* NULL for a process that works alone */
    thaw_device device;
    char message[1024]; /* why the last call failed */
} thaw_context;

/* Fails, with the cause, unless the context's device can be used. */
THAW_API THAW_CHECKED thaw_status thaw_device_check(thaw_context *context);

/* ResNet-50 for `csrnet`: the file model.safetensors of this Hugging Face repository. */
#define THAW_IMAGENET_WEIGHTS "timm/resnet50.a1_in1k"

typedef enum thaw_side { THAW_USERS, THAW_ITEMS } thaw_side;

/* A borrowed list of strings. Where a list is optional, a NULL `at` means "not given". */
typedef struct thaw_strings {
    const char *const *at;
    int64_t count;
} thaw_strings;

/* ---- Tables ---- */

typedef struct thaw_table thaw_table;

typedef enum thaw_type { THAW_TEXT, THAW_INTEGER, THAW_REAL } thaw_type;

THAW_API int64_t thaw_table_rows(const thaw_table *table);
THAW_API int thaw_table_columns(const thaw_table *table);
THAW_API const char *thaw_table_name(const thaw_table *table, int column);
THAW_API thaw_type thaw_table_type(const thaw_table *table, int column);
/* The column of that name, or -1. */
THAW_API int thaw_table_find(const thaw_table *table, const char *name);
/* A text cell, which lives as long as the table; NULL for any other cell. */
THAW_API const char *thaw_table_text(const thaw_table *table, int64_t row, int column);
/* An integer or real cell; NaN for an undefined value and for any other cell. */
THAW_API double thaw_table_number(const thaw_table *table, int64_t row, int column);
/* A whole column, as the two above give it, into an array with an element for each row. */
THAW_API void thaw_table_texts(const thaw_table *table, int column, const char **cells);
THAW_API void thaw_table_numbers(const thaw_table *table, int column, double *cells);
THAW_API void thaw_table_free(thaw_table *table);

typedef enum thaw_format { THAW_CSV, THAW_JSON, THAW_ALIGNED } thaw_format;

/* Writes to an open stream. Text stays text: inert in a spreadsheet, harmless on a terminal. */
THAW_API THAW_CHECKED thaw_status thaw_table_write(thaw_context *context, const thaw_table *table,
                                                   thaw_format format, FILE *stream);
/* Writes a file; a failure leaves any earlier file of that name whole. */
THAW_API THAW_CHECKED thaw_status thaw_table_save(thaw_context *context, const thaw_table *table,
                                                  thaw_format format, const char *path);
/* Writes text, such as a message, with whatever a terminal would act on shown as an escape.
 * Returns its width in columns; a NULL stream only measures. */
THAW_API int64_t thaw_text_show(const char *text, FILE *stream);

/* ---- Data ---- */

/* Events and attributes, in any order. */
typedef struct thaw_data thaw_data;

typedef struct thaw_event {
    const char *user;
    const char *item;
    /* "rating", an event name such as "view" or "purchase", or NULL for an unnamed event. */
    const char *kind;
    double value; /* the rating, or how many times the event happened */
    bool has_time;
    double time; /* Unix seconds */
} thaw_event;

THAW_API THAW_CHECKED thaw_status thaw_data_new(thaw_context *context, thaw_data **data);
THAW_API THAW_CHECKED thaw_status thaw_data_add_event(thaw_context *context, thaw_data *data,
                                                      const thaw_event *event);
/* A later value replaces an earlier one; an empty value means "missing". */
THAW_API THAW_CHECKED thaw_status thaw_data_add_attribute(thaw_context *context, thaw_data *data,
                                                          thaw_side side, const char *id,
                                                          const char *name, const char *value);

/* What a column's cells are, and how a missing one is marked. */
typedef enum thaw_storage {
    THAW_STRINGS, /* const char *; NULL. A list has bars between its members. */
    THAW_INT32S,  /* INT32_MIN */
    THAW_INT64S,  /* INT64_MIN */
    THAW_FLOATS,  /* NaN */
    THAW_DOUBLES, /* NaN */
    THAW_TIMES,   /* double, in Unix seconds; NaN */
    THAW_UINT64S, /* none is missing */
} thaw_storage;

typedef struct thaw_column {
    const char *name; /* its heading; NULL for none */
    thaw_storage storage;
    const void *cells; /* one for each row */
} thaw_column;

/* A borrowed data frame: `count` columns of `rows` cells, or else a stream of Arrow's C interface,
 * which is read to its end and left for the caller to release. */
typedef struct thaw_frame {
    const thaw_column *columns;
    int count;
    int64_t rows;
    struct ArrowArrayStream *stream;
} thaw_frame;

/* How a view is to treat a user or an item. Training pays no heed to these. */
typedef enum thaw_mark {
    THAW_HIDDEN = 1,         /* it is in no list */
    THAW_OWN_ATTRIBUTES = 2, /* it has only the attributes given here, none from training */
    THAW_OWN_EVENTS = 4,     /* the same for a user's events */
} thaw_mark;

/* Makes the id known, even if nothing else is said of it, and adds the thaw_marks in `marks`. */
THAW_API THAW_CHECKED thaw_status thaw_data_add_id(thaw_context *context, thaw_data *data,
                                                   thaw_side side, const char *id, int marks);

/* These make a kind of event or an attribute's name known to a view although the data has none, so
 * that a request may name it. */
THAW_API THAW_CHECKED thaw_status thaw_data_add_kind(thaw_context *context, thaw_data *data,
                                                     const char *event);
THAW_API THAW_CHECKED thaw_status thaw_data_add_attribute_name(thaw_context *context,
                                                               thaw_data *data, thaw_side side,
                                                               const char *name);

/* How well an attribute of this name serves as a title; 0 if it does not. Lists show the best. */
THAW_API int thaw_title_merit(const char *name);

/* A kind of event as models spell it, so that "Add to cart" and "add_to_cart" are one. */
typedef struct thaw_kind {
    char name[65];
} thaw_kind;

THAW_API thaw_kind thaw_kind_of(const char *event);

/* Reads a date, with or without a time of day and a zone, if it has only one meaning. */
THAW_API bool thaw_parse_time(const char *text, double *unix_seconds);

/* What a file does not say of itself. Each is NULL unless reading stops and asks for it;
 * docs/input.md has the rules. */
typedef struct thaw_read_options {
    const char *columns;   /* roles by heading or position: "user=buyer,item=3", or "id=sku" */
    const char *separator; /* one character, "::", "tab", "space" or "none" */
    const char *encoding;  /* a name that iconv knows */
    const char *header;    /* "yes" or "no" */
    const char *dates;     /* "dmy" or "mdy" */
    const char *decimal;   /* "point" or "comma" */
    const char *unrated;   /* what marks no rating; a table of users by items needs it */
    /* Read in place of the file, whose path then only names it in messages. The rules are a file's,
     * but a row without its rating or count is an error unless `unrated` is given. */
    const thaw_frame *frame;
    /* With a team, each process takes only a share of a file of events, which must be the data's
     * first. Such data serves thaw_train and thaw_similarity. */
    bool takes_share;
} thaw_read_options;

/* Each adds a file's rows. The path "-" is standard input, and `options` may be NULL. A failure
 * may leave some ids or attributes added. */
THAW_API THAW_CHECKED thaw_status thaw_data_read_events(thaw_context *context, thaw_data *data,
                                                        const char *path,
                                                        const thaw_read_options *options);
THAW_API THAW_CHECKED thaw_status thaw_data_read_attributes(thaw_context *context, thaw_data *data,
                                                            thaw_side side, const char *path,
                                                            const thaw_read_options *options);
/* Ids are always text. This is the type of the columns that the events' ids came in, so that a host
 * can give them back alike: THAW_TEXT for a file's, or where frames differed. */
THAW_API thaw_type thaw_data_id_type(const thaw_data *data, thaw_side side);
/* Which column of the last events read held those ids, from 0; -1 if none did. */
THAW_API int thaw_data_id_column(const thaw_data *data, thaw_side side);
THAW_API void thaw_data_free(thaw_data *data);

/* Reads a file of ids into a table with the column `id`. */
THAW_API THAW_CHECKED thaw_status thaw_read_ids(thaw_context *context, const char *path,
                                                const thaw_read_options *options, thaw_table **ids);
/* Reads a file of (user, item) or (a, b) pairs into a table with the columns `a` and `b`. */
THAW_API THAW_CHECKED thaw_status thaw_read_pairs(thaw_context *context, const char *path,
                                                  const thaw_read_options *options,
                                                  thaw_table **pairs);

/* How data is to be understood. */
typedef struct thaw_data_options {
    const char *feedback; /* "ratings" or "implicit"; NULL: as most rows are; all 1s are implicit */
    thaw_strings weights; /* "EVENT=X" */
    /* "COLUMN=KIND": number, category, list, date, text, vector or ignore. Others are inferred. */
    thaw_strings types;
    uint64_t seed; /* drives every random choice, and the order of ties */
} thaw_data_options;

/* ---- Several processes ---- */

typedef enum thaw_reduction { THAW_SUM, THAW_LARGEST } thaw_reduction;

typedef struct thaw_parcel {
    void *bytes;
    int64_t size; /* may be 0 */
    int rank;     /* the process that it goes to or comes from, which may be this one */
} thaw_parcel;

/* How processes that share a job reach one another; docs/mpi.md says what they divide. All make the
 * same calls with the same arguments. Only rank 0 writes a model's file and gets whole tables. The
 * operations cannot fail: if one does, or if a call fails anywhere, the host ends every process. */
typedef struct thaw_team {
    int rank;
    int size;
    void *host;
    /* Combines the processes' numbers, element by element, and leaves the same result with each. */
    void (*reduce)(void *host, void *values, int64_t count, thaw_storage type, thaw_reduction how);
    /* Copies one process's bytes to all. */
    void (*broadcast)(void *host, thaw_parcel parcel);
    /* Sends one parcel and receives another at once. Sender and receiver agree on its size. */
    void (*swap)(void *host, thaw_parcel sent, thaw_parcel received);
} thaw_team;

/* ---- Models ---- */

typedef struct thaw_model thaw_model;

/* The registry: `model,default,summary`. */
THAW_API THAW_CHECKED thaw_status thaw_list_models(thaw_context *context, thaw_table **models);
/* A model's options: `option,type,default,range,help`. */
THAW_API THAW_CHECKED thaw_status thaw_list_options(thaw_context *context, const char *model,
                                                    thaw_table **options);

typedef struct thaw_train_options {
    const char *model;     /* NULL: the default model */
    thaw_strings settings; /* "KEY=VALUE" */
    thaw_data_options data;
    bool strip; /* leave out what only retraining needs */
} thaw_train_options;

/* Checks the model's name and settings, so that a mistake shows before a large file is read. */
THAW_API THAW_CHECKED thaw_status thaw_train_check(thaw_context *context,
                                                   const thaw_train_options *options);
/* The model keeps its own copy of the data. */
THAW_API THAW_CHECKED thaw_status thaw_train(thaw_context *context, const thaw_data *data,
                                             const thaw_train_options *options, thaw_model **model);
/* The same in less memory: it frees the data as it goes, and all of it even if it fails. */
THAW_API THAW_CHECKED thaw_status thaw_train_consuming(thaw_context *context, thaw_data *data,
                                                       const thaw_train_options *options,
                                                       thaw_model **model);
/* The same with the settings, seed, weights and chosen attribute types of `earlier`. */
THAW_API THAW_CHECKED thaw_status thaw_retrain(thaw_context *context, const thaw_model *earlier,
                                               thaw_data *data, thaw_model **model);
/* A failure leaves any earlier file of that name whole. */
THAW_API THAW_CHECKED thaw_status thaw_model_save(thaw_context *context, const thaw_model *model,
                                                  const char *path);
/* Maps the file: replace it by renaming, as thaw_model_save does, never by writing into it. */
THAW_API THAW_CHECKED thaw_status thaw_model_load(thaw_context *context, const char *path,
                                                  thaw_model **model);
/* Sets `size` to that of the model's file, and fills `bytes` with as much of it as there is `room`
 * for. Call it with no room to learn the size. */
THAW_API THAW_CHECKED thaw_status thaw_model_to_bytes(thaw_context *context,
                                                      const thaw_model *model, void *bytes,
                                                      int64_t room, int64_t *size);
/* Loads a copy of a model file's bytes. */
THAW_API THAW_CHECKED thaw_status thaw_model_from_bytes(thaw_context *context, const void *bytes,
                                                        int64_t size, thaw_model **model);
/* thaw_data_id_type of the data that it was trained on. The model's file keeps it. */
THAW_API thaw_type thaw_model_id_type(const thaw_model *model, thaw_side side);
/* The users or the items that training saw: one column, `user` or `item`. */
THAW_API THAW_CHECKED thaw_status thaw_model_ids(thaw_context *context, const thaw_model *model,
                                                 thaw_side side, thaw_table **ids);

/* values[row * stride + dimension], with the rows in the order of thaw_model_ids. */
typedef struct thaw_embeddings {
    const float *values; /* lives as long as the model */
    int64_t rows;
    int64_t dimensions;
    int64_t stride;
} thaw_embeddings;

/* The learned factors, in a space that users and items share. Fails if the model has none. */
THAW_API THAW_CHECKED thaw_status thaw_model_embeddings(thaw_context *context,
                                                        const thaw_model *model, thaw_side side,
                                                        thaw_embeddings *embeddings);
/* What the model is and what it understood of its data: `key,value`. */
THAW_API THAW_CHECKED thaw_status thaw_model_describe(thaw_context *context,
                                                      const thaw_model *model, thaw_table **facts);
/* How training went: `epoch,on,loss,accuracy,mae,rmse`, where `on` is training or validation.
 * It has no rows for a model that does not learn in epochs. */
THAW_API THAW_CHECKED thaw_status thaw_model_curves(thaw_context *context, const thaw_model *model,
                                                    thaw_table **curves);
/* The clusters of users and of items in a `csrnet` model:
 * `side,cluster,size,joined,silhouette,noise,aspects,typical,descriptor`. A side without any gets a
 * notice. */
THAW_API THAW_CHECKED thaw_status thaw_clusters(thaw_context *context, const thaw_model *model,
                                                thaw_table **clusters);
/* The same as an HTML page, with the condensed trees and maps. The title may be NULL. */
THAW_API THAW_CHECKED thaw_status thaw_clusters_report_save(thaw_context *context,
                                                            const thaw_model *model,
                                                            const char *title, const char *path);
THAW_API void thaw_model_free(thaw_model *model);

/* ---- The data in a model ---- */

/* Every id of one side, in the order of strcmp: `id`. */
THAW_API THAW_CHECKED thaw_status thaw_model_sorted_ids(thaw_context *context,
                                                        const thaw_model *model, thaw_side side,
                                                        thaw_table **ids);
/* How many items a user had in training, or users an item; -1 for an id that the model lacks. */
THAW_API int64_t thaw_model_partners(const thaw_model *model, thaw_side side, const char *id);
/* The events, with repeats merged: `user,item,event,value,timestamp`. A NULL id means any. Without
 * a user it takes a search through every history. */
THAW_API THAW_CHECKED thaw_status thaw_model_events(thaw_context *context, const thaw_model *model,
                                                    const char *user, const char *item,
                                                    thaw_table **events);
/* One user's or item's attributes: `name,value,type`. */
THAW_API THAW_CHECKED thaw_status thaw_model_attributes(thaw_context *context,
                                                        const thaw_model *model, thaw_side side,
                                                        const char *id, thaw_table **attributes);

/* ---- Queries ---- */

/* A model together with events and attributes that training never saw. */
typedef struct thaw_view thaw_view;

/* `extra` may be NULL and is copied. The model must outlive the view. */
THAW_API THAW_CHECKED thaw_status thaw_view_open(thaw_context *context, const thaw_model *model,
                                                 const thaw_data *extra, thaw_view **view);
/* A view with the items of another, which must outlive it, and the users of `extra`. Events on
 * other items are left out. Its cost does not grow with the number of items. */
THAW_API THAW_CHECKED thaw_status thaw_view_open_beside(thaw_context *context,
                                                        const thaw_view *items,
                                                        const thaw_data *extra, thaw_view **view);
THAW_API void thaw_view_free(thaw_view *view);

typedef struct thaw_list_request {
    thaw_strings ids;    /* whose lists; not given: everyone the view knows */
    int64_t length;      /* 0: ten */
    thaw_strings only;   /* if given, nothing else may be listed */
    thaw_strings except; /* never listed */
    /* The kinds of event that keep an item off its user's list; not given: every kind. */
    thaw_strings exclude_events;
    /* Conditions on attributes that all must hold, such as "price<50" or "genres=drama". */
    thaw_strings where;
    double diversity; /* for recommendations: from 0, relevance alone, to 1, variety alone */
    bool explain;
    bool without_titles; /* leaves that column out, and saves looking them up */
} thaw_list_request;

/* Each user's best items: `user,rank,item,score,basis,newcomer`, then `title` where items have
 * one, and `reason` on request. An unknown user is answered as a newcomer. */
THAW_API THAW_CHECKED thaw_status thaw_recommend(thaw_context *context, const thaw_view *view,
                                                 const thaw_list_request *request,
                                                 thaw_table **lists);
/* The nearest users of users, or items of items: `user,rank,similar,score,basis,newcomer` or
 * `item,rank,similar,...`, then `title` where the side has one. */
THAW_API THAW_CHECKED thaw_status thaw_similar(thaw_context *context, const thaw_view *view,
                                               thaw_side side, const thaw_list_request *request,
                                               thaw_table **lists);
/* The users who should be shown each of the named items: `item,rank,user,score,basis,newcomer`. */
THAW_API THAW_CHECKED thaw_status thaw_audience(thaw_context *context, const thaw_view *view,
                                                const thaw_list_request *request,
                                                thaw_table **lists);
/* The items whose ratings would tell most about each user, in the columns of thaw_recommend. */
THAW_API THAW_CHECKED thaw_status thaw_ask(thaw_context *context, const thaw_view *view,
                                           const thaw_list_request *request,
                                           thaw_table **questions);
/* A rating for each pair, in order: `user,item,rating,basis,newcomer`. Where the model has a
 * 90% interval, `low,high` follow `rating`. */
THAW_API THAW_CHECKED thaw_status thaw_predict(thaw_context *context, const thaw_view *view,
                                               thaw_strings users, thaw_strings items,
                                               thaw_table **ratings);

/* ---- Similarity without a model ---- */

/* The measures: `measure,summary`. */
THAW_API THAW_CHECKED thaw_status thaw_list_measures(thaw_context *context, thaw_table **measures);

typedef struct thaw_similarity_request {
    thaw_side between;
    const char *measure; /* NULL: "bcdcor" */
    const char *missing; /* "pairwise" or "zero"; NULL: pairwise for ratings, zero otherwise */
    int64_t top;         /* each one's `top` most similar; or 0, with pairs in `a` and `b` */
    thaw_strings a;
    thaw_strings b;
    thaw_data_options data;
} thaw_similarity_request;

/* The statistic as defined, with no sign or shrinkage added: `a,b,similarity,overlap`. */
THAW_API THAW_CHECKED thaw_status thaw_similarity(thaw_context *context, const thaw_data *data,
                                                  const thaw_similarity_request *request,
                                                  thaw_table **similarities);

/* Observations in rows: values[row * dimensions + dimension]. */
typedef struct thaw_sample {
    const double *values;
    int64_t rows;
    int64_t dimensions;
} thaw_sample;

/* The bias-corrected distance correlation of two samples with the same number of rows, at least
 * 4. O(n log n) where both have one dimension, otherwise O(n^2); O(n) memory. */
THAW_API THAW_CHECKED thaw_status thaw_bcdcor(thaw_context *context, thaw_sample x, thaw_sample y,
                                              double *correlation);

/* ---- Clustering without a model ---- */

typedef struct thaw_hdbscan_options {
    int32_t min_cluster_size; /* 0: five */
    /* A row's core distance is to this nearest other row. 0: min_cluster_size. */
    int32_t min_samples;
    bool allow_single_cluster;
} thaw_hdbscan_options;

/* HDBSCAN by Euclidean distance, in single precision and O(n) memory. Fills one label for each
 * row: -1 for noise, 0 for the largest cluster, 1 for the next, and so on. */
THAW_API THAW_CHECKED thaw_status thaw_hdbscan(thaw_context *context, thaw_sample sample,
                                               const thaw_hdbscan_options *options,
                                               int32_t *labels);

/* ---- Evaluation ---- */

/* A borrowed list of whole numbers; empty means "not given". */
typedef struct thaw_integers {
    const int64_t *at;
    int64_t count;
} thaw_integers;

/* What is held out, and how answers are marked. A field that the split has no use for is an error.
 * docs/evaluation.md defines the splits and the metrics. */
typedef struct thaw_protocol {
    const char *split;     /* NULL: "cold" */
    const thaw_data *test; /* held-out events, instead of a split */
    int64_t folds;         /* 0: five for "kfold" and "bootstrap", otherwise one */
    double share;          /* how much is held out; 0: a fifth */
    thaw_integers given;   /* how many ratings a newcomer reveals */
    int64_t all_but;       /* instead: a held-out user reveals all but this many */
    const char *new_users; /* a condition such as "age<18"; NULL: chosen at random */
    const char *new_items;
    const char *liked;     /* the least rating or the weakest event that is liked */
    const char *task;      /* "lists" or "ratings"; NULL: both */
    thaw_integers lengths; /* of the lists */
    bool every_user;       /* also mark the lists of users who liked nothing held out */
    thaw_data_options data;
} thaw_protocol;

/* The splits: `split,summary`. */
THAW_API THAW_CHECKED thaw_status thaw_list_splits(thaw_context *context, thaw_table **splits);

typedef struct thaw_evaluation thaw_evaluation;

typedef struct thaw_evaluate_options {
    thaw_strings models; /* "NAME[:KEY=VALUE,...]"; none: the default model */
    bool no_baselines;   /* do not add popular, bias and random */
    thaw_protocol protocol;
} thaw_evaluate_options;

/* Checks what can be checked before a large file is read. */
THAW_API THAW_CHECKED thaw_status thaw_evaluate_check(thaw_context *context,
                                                      const thaw_evaluate_options *options);
/* Trains and tests each model on the same splits. The data may be freed afterwards. */
THAW_API THAW_CHECKED thaw_status thaw_evaluate(thaw_context *context, const thaw_data *data,
                                                const thaw_evaluate_options *options,
                                                thaw_evaluation **evaluation);
/* Sentences that say which model is best, the overall one first. They live with the evaluation. */
THAW_API thaw_strings thaw_evaluation_verdict(const thaw_evaluation *evaluation);
/* Makes the table of that name:
 *   metrics      model,scenario,metric,value,low,high,standing
 *   summary      the main figures as text, with a column for each main scenario
 *   comparisons  scenario,metric,a,b,difference,low,high,distinct
 *   folds        model,scenario,metric,fold,value; a lone fold has groups of users: `group`
 *   predictions  model,scenario,fold,user,item,truth,liked,rating,low,high
 *   lists        model,scenario,fold,user,rank,item,liked,new,eligible
 *   curves       model,epoch,on,loss,accuracy,mae,rmse: thaw_model_curves, in the first fold
 *   facts        key,value: the data and the protocol */
THAW_API THAW_CHECKED thaw_status thaw_evaluation_table(thaw_context *context,
                                                        const thaw_evaluation *evaluation,
                                                        const char *name, thaw_table **table);
/* Saves the report: one HTML page that needs no other file. `title` may be NULL. */
THAW_API THAW_CHECKED thaw_status thaw_report_save(thaw_context *context,
                                                   const thaw_evaluation *evaluation,
                                                   const char *title, const char *path);
/* The same page as a string: the one cell of a table with the column `html`. */
THAW_API THAW_CHECKED thaw_status thaw_report_text(thaw_context *context,
                                                   const thaw_evaluation *evaluation,
                                                   const char *title, thaw_table **text);
THAW_API void thaw_evaluation_free(thaw_evaluation *evaluation);

typedef struct thaw_tuning thaw_tuning;

typedef struct thaw_tune_options {
    const char *model;     /* NULL: the default model */
    thaw_strings settings; /* "KEY=VALUE": kept as they are */
    const char *metric;    /* NULL: "ndcg@10" */
    const char *scenario;  /* NULL: "all" */
    double seconds;        /* 0: a minute, or no limit if `trials` is set */
    int64_t trials;        /* 0: as many as there is time for */
    int64_t nested;        /* outer folds on which to test the whole search; 0: none */
    /* How validation data is held out. Its `test` takes no part in the search: the chosen settings
     * are tested on it afterwards. Its `task` and `lengths` follow from the metric. */
    thaw_protocol protocol;
} thaw_tune_options;

THAW_API THAW_CHECKED thaw_status thaw_tune_check(thaw_context *context,
                                                  const thaw_tune_options *options);
/* Searches the model's options. The first trial, of the defaults, always runs to its end. */
THAW_API THAW_CHECKED thaw_status thaw_tune(thaw_context *context, const thaw_data *data,
                                            const thaw_tune_options *options, thaw_tuning **tuning);
/* These three live as long as the tuning. The settings are "KEY=VALUE", for thaw_train; the trials
 * are `trial,model,metric,value,low,high,seconds,chosen`. */
THAW_API thaw_strings thaw_tuning_settings(const thaw_tuning *tuning);
THAW_API thaw_strings thaw_tuning_verdict(const thaw_tuning *tuning);
THAW_API const thaw_table *thaw_tuning_trials(const thaw_tuning *tuning);
THAW_API void thaw_tuning_free(thaw_tuning *tuning);

#ifdef __cplusplus
}
#endif

#endif
