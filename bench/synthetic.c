/* Writes synthetic star ratings, in order of time, with attributes of the users and the items.
 *
 *     synthetic FOLDER RATINGS USERS ITEMS [SEED]
 *
 * Activity and popularity follow power laws. Each item belongs to a topic, which its genre and tags
 * hint at. Each user favours a few topics, the first of which their region and age hint at. A
 * rating is two biases, the product of two planted tastes, and noise. */
#include "../src/base/numbers.h"
#include "../src/base/random.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { TASTES = 8, FAVOURITES = 3, GENRES = 20, REGIONS = 50, TAGS_OF_TOPIC = 8 };
enum { FOR_TOPIC, FOR_ITEM, FOR_USER, FOR_ORDER };

static const double FAVOURED_SHARE = 0.75;
static const double FIRST_TIME = 1.6e9;
static const double SECONDS = 1e8;

typedef struct character {
    float bias;
    float taste[TASTES];
} character;

typedef struct rating {
    int32_t user;
    int32_t item;
    int32_t stars;
} rating;

/* Item i is the (i / topics)th most popular of topic i % topics. */
typedef struct world {
    uint64_t seed;
    int64_t wanted;
    int32_t users;
    int32_t items;
    int32_t topics;
    character *characters; /* of the items */
    int32_t *last_rater;   /* of each item, + 1 */
    rating *ratings;
    int64_t count;
} world;

static void require(bool condition, const char *what) {
    if (!condition) {
        perror(what);
        exit(1);
    }
}

static FILE *begin_file(const char *name, const char *header) {
    FILE *file = fopen(name, "w");
    require(file, name);
    fprintf(file, "%s\n", header);
    return file;
}

static void end_file(FILE *file) {
    require(!ferror(file) && fclose(file) == 0, "writing");
}

/* Zipf's law over [0, count), with the first `flat` or so about equally likely. */
static int32_t draw_rank(random_stream *stream, int32_t count, double flat) {
    double rank = flat * (pow(1 + count / flat, random_uniform(stream)) - 1);
    return MIN((int32_t)rank, count - 1);
}

static character draw_character(const world *all, int32_t topic, random_stream *stream) {
    random_stream shared = random_open(all->seed + FOR_TOPIC, (uint64_t)topic);
    character made = {.bias = 0.2F * random_normal(&shared) + 0.35F * random_normal(stream)};
    for (int at = 0; at < TASTES; at++) {
        made.taste[at] = 0.3F * random_normal(&shared) + 0.35F * random_normal(stream);
    }
    return made;
}

static void make_items(world *all) {
    FILE *file = begin_file("items.csv", "item,title,genre,tags,year");
    for (int32_t item = 0; item < all->items; item++) {
        random_stream stream = random_open(all->seed + FOR_ITEM, (uint64_t)item);
        int32_t topic = item % all->topics;
        all->characters[item] = draw_character(all, topic, &stream);
        int genre = random_uniform(&stream) < 0.8 ? topic : (int)random_below(&stream, GENRES);
        int own_tag = topic * TAGS_OF_TOPIC + draw_rank(&stream, TAGS_OF_TOPIC, 2);
        int any_tag = draw_rank(&stream, all->topics * TAGS_OF_TOPIC, 10);
        fprintf(file, "i%d,Synthetic item %d,genre%d,tag%d|tag%d,%d\n", item, item, genre % GENRES,
                own_tag, any_tag, 2025 - draw_rank(&stream, 70, 8));
    }
    end_file(file);
}

static int32_t draw_item(const world *all, const int32_t *favourites, random_stream *stream) {
    if (random_uniform(stream) >= FAVOURED_SHARE) {
        return draw_rank(stream, all->items, 20);
    }
    int32_t topic = favourites[draw_rank(stream, FAVOURITES, 1)];
    int32_t members = (int32_t)divide_up(all->items - topic, all->topics);
    return topic + all->topics * draw_rank(stream, members, 1);
}

static void rate(world *all, int32_t user, const int32_t *favourites, int64_t count,
                 random_stream *stream) {
    character own = draw_character(all, favourites[0], stream);
    for (int64_t end = all->count + count; all->count < end;) {
        int32_t item = draw_item(all, favourites, stream);
        if (all->last_rater[item] == user + 1) {
            continue;
        }
        all->last_rater[item] = user + 1;
        float value = 3.5F + own.bias + all->characters[item].bias + 0.65F * random_normal(stream);
        for (int at = 0; at < TASTES; at++) {
            value += own.taste[at] * all->characters[item].taste[at];
        }
        all->ratings[all->count++] = (rating){user, item, (int32_t)lroundf(CLAMP(value, 1, 5))};
    }
}

/* A Pareto tail of exponent 2 around the mean that the remaining users must keep. */
static int64_t draw_activity(const world *all, int32_t user, random_stream *stream) {
    int64_t left = all->wanted - all->count;
    int64_t later = all->users - user - 1;
    int64_t most = all->items / 2;
    double mean = (double)left / (double)(later + 1);
    double drawn = mean * (0.9 / sqrt(1 - random_uniform(stream)) - 0.8) + random_uniform(stream);
    return CLAMP((int64_t)drawn, MAX(left - later * most, 1), MIN(left - later, most));
}

static void make_users(world *all) {
    FILE *file = begin_file("users.csv", "user,age,region");
    for (int32_t user = 0; user < all->users; user++) {
        random_stream stream = random_open(all->seed + FOR_USER, (uint64_t)user);
        int32_t favourites[FAVOURITES];
        for (int at = 0; at < FAVOURITES; at++) {
            favourites[at] = draw_rank(&stream, all->topics, all->topics / 4.0);
        }
        int region =
            random_uniform(&stream) < 0.5 ? favourites[0] : (int)random_below(&stream, REGIONS);
        int age = 16 + 30 * favourites[0] / all->topics + (int)random_below(&stream, 30);
        fprintf(file, "u%d,%d,region%d\n", user, age, region % REGIONS);
        rate(all, user, favourites, draw_activity(all, user, &stream), &stream);
    }
    end_file(file);
}

/* Drawing without replacement shuffles them. */
static void write_ratings(const world *all) {
    FILE *file = begin_file("ratings.csv", "user,item,rating,timestamp");
    random_stream stream = random_open(all->seed + FOR_ORDER, 0);
    for (int64_t next = 0; next < all->count; next++) {
        rating *drawn = all->ratings + next + random_below(&stream, all->count - next);
        fprintf(file, "u%d,i%d,%d,%lld\n", drawn->user, drawn->item, drawn->stars,
                (long long)(FIRST_TIME + SECONDS * (double)next / (double)all->count));
        *drawn = all->ratings[next];
    }
    end_file(file);
}

int main(int count, char **words) {
    double numbers[4] = {0};
    bool is_valid = count == 5 || count == 6;
    for (int at = 2; is_valid && at < count; at++) {
        char *rest = NULL;
        numbers[at - 2] = strtod(words[at], &rest);
        is_valid = !*rest && numbers[at - 2] >= 0 && numbers[at - 2] <= INT32_MAX;
    }
    world all = {0};
    if (is_valid) {
        all = (world){(uint64_t)numbers[3], (int64_t)numbers[0], (int32_t)numbers[1],
                      (int32_t)numbers[2], .topics = (int32_t)ceil(sqrt(numbers[2]) / 2)};
    }
    if (all.users < 1 || all.wanted < all.users ||
        all.wanted > (int64_t)all.users * (all.items / 2)) {
        fprintf(stderr, "usage: synthetic FOLDER RATINGS USERS ITEMS [SEED]\n"
                        "Each user rates at least one item, and at most half of them.\n");
        return 2;
    }
    require(chdir(words[1]) == 0, words[1]);
    all.characters = calloc((size_t)all.items, sizeof *all.characters);
    all.last_rater = calloc((size_t)all.items, sizeof *all.last_rater);
    all.ratings = calloc((size_t)all.wanted, sizeof *all.ratings);
    require(all.characters && all.last_rater && all.ratings, "allocating");
    make_items(&all);
    make_users(&all);
    write_ratings(&all);
    free(all.characters);
    free(all.last_rater);
    free(all.ratings);
    return 0;
}
