#include "io/read/headings.h"

#include "base/numbers.h"
#include "base/times.h"
#include "data/feedback.h"

#include <math.h>
#include <string.h>
#include <strings.h>

/* As fold_name spells them. Where a file has several, the earliest in the list counts. */
static const struct {
    const char *name;
    const char *headings;
} roles[ROLES] = {
    [ROLE_USER] = {"user", "userid customerid visitorid memberid reviewerid clientid accountid "
                           "buyerid shopperid readerid playerid personid profileid custid userno "
                           "customerno customernumber uid user users customer visitor member "
                           "reviewer client buyer shopper reader person account username "
                           "customername useremail customeremail email sessionid session"},
    [ROLE_ITEM] = {"item", "itemid movieid productid articleid bookid jokeid songid trackid filmid "
                           "videoid gameid appid animeid recipeid businessid contentid listingid "
                           "courseid iid sku productsku lineitemsku variantsku stockcode "
                           "productcode itemcode itemno isbn asin parentasin artistid item items "
                           "movie product article book joke song track film video game artist "
                           "itemname productname"},
    [ROLE_RATING] = {"rating",
                     "userrating myrating rating ratings bookrating movierating productrating "
                     "itemrating starrating reviewrating stars score "
                     "reviewscore overall grade"},
    [ROLE_COUNT] = {"count", "count plays playcount listencount listens quantity qty "
                             "lineitemquantity units purchases clicks views visits frequency "
                             "weight"},
    [ROLE_TIME] = {"timestamp", "timestamp eventtimestamp unixtime unixreviewtime datetime ts "
                                "eventtime ratedat createdat orderdate invoicedate purchasedate "
                                "reviewdate ratingdate eventdate transactiondate orderedat "
                                "purchasedat date time created createddate updatedat"},
    [ROLE_EVENT] = {"event", "eventtype eventname event action interactiontype interaction "
                             "behaviortype behavior behaviour feedbacktype"},
    [ROLE_ID] = {"id", "id ids"},
};

const char *role_name(role named) {
    return roles[named].name;
}

/* Without what decorates it in "# user", 'user', [user], "user_id:token" and "Rating (1-5)". Ids
 * such as user:7 and "Film (1996)" are left whole. */
static folded_name bare_name(const char *heading, role wanted) {
    folded_name name = fold_name(heading + strspn(heading, "#'`["));
    char *rest = name.text + strcspn(name.text, ":('`]");
    bool is_note = *rest == '(' && wanted > ROLE_ITEM && wanted < ROLE_ID;
    if (is_note || is_listed(rest, ":token :float ' ` ]")) {
        *rest = '\0';
    }
    return name;
}

int heading_rank(const char *heading, role wanted) {
    static const char *const endings[] = {"id", "key", "code", "ref", "no", "nr", "number", "uuid"};
    const char *list = roles[wanted].headings;
    folded_name name = bare_name(heading, wanted);
    const char *found = find_listed(name.text, list);
    int length = (int)strlen(name.text);
    for (int at = 0; !found && wanted <= ROLE_ITEM && at < COUNT_OF(endings); at++) {
        int stem = length - (int)strlen(endings[at]);
        if (stem > 0 && strcmp(name.text + stem, endings[at]) == 0) {
            name.text[stem] = '\0'; /* customer_key ranks just before customer */
            found = find_listed(name.text, list);
            return found ? MAX((int)(found - list) - 1, 0) : NOT_USUAL;
        }
    }
    return found ? (int)(found - list) : NOT_USUAL;
}

bool names_an_id(const char *heading) {
    return heading_rank(heading, ROLE_ID) < NOT_USUAL ||
           heading_rank(heading, ROLE_USER) < NOT_USUAL ||
           heading_rank(heading, ROLE_ITEM) < NOT_USUAL;
}

bool ends_as_id(const char *heading) {
    const char *word = heading + strlen(heading);
    while (word > heading && *word != ' ' && *word != '_' && *word != '-' &&
           !(*word >= 'A' && *word <= 'Z' && word[-1] >= 'a' && word[-1] <= 'z')) {
        word--;
    }
    return word > heading && is_listed(word, "id ids no nr number code key ref sku");
}

bool names_an_index(const char *heading) {
    return !*heading || is_listed(heading, "unnamed:0 index row rownames #");
}

bool names_a_total(const char *cell) {
    return *cell < 'a' && is_listed(cell, "total total: totals grandtotal subtotal sum");
}

bool names_an_attribute(const char *heading) {
    return is_listed(heading, "title name description category categories genre genres tags brand "
                              "author year age gender sex occupation country city zip price "
                              "unitprice cost amount total revenue discount");
}

bool has_usual_headings(const text_row *row, table_kind kind) {
    int ids = 0;
    int others = 0;
    for (int column = 0; column < MIN(row->count, SAMPLE_ROWS); column++) {
        const char *cell = row->fields[column];
        bool is_usual = names_an_attribute(cell);
        for (role each = ROLE_RATING; each < ROLE_ID; each++) {
            is_usual |= heading_rank(cell, each) < NOT_USUAL;
        }
        /* Further right, "book" or "customer" is as likely to be an attribute's value. */
        bool is_sure = kind == TABLE_OF_EVENTS || column == 0 || ends_as_id(cell);
        ids += names_an_id(cell) && is_sure;
        others += is_usual || (names_an_id(cell) && !is_sure);
    }
    /* Among events one heading could be a coincidence: "joke" may be an item. */
    return kind == TABLE_OF_EVENTS ? ids > 0 && ids + others > 1 : ids > 0 || others > 2;
}

static bool is_among(const char *cell, const char *const *words, int count) {
    for (int at = 0; at < count; at++) {
        if (strcasecmp(cell, words[at]) == 0) {
            return true;
        }
    }
    return false;
}

bool is_missing(const char *cell) {
    static const char *const words[] = {"",    "NA",  "N/A",  "NULL", "NaN",
                                        "NaT", "\\N", "#N/A", "<NA>"};
    return (!*cell || strchr("Nn\\#<", *cell)) && is_among(cell, words, COUNT_OF(words));
}

bool is_missing_number(const char *cell) {
    static const char *const words[] = {"-", "--", "\u2013", "\u2014", "?", ".", "none", "nil"};
    return is_missing(cell) || is_among(cell, words, COUNT_OF(words));
}

bool parse_verdict(const char *cell, double *value) {
    *value = is_listed(cell, "true t yes y up");
    return *value == 1 || is_listed(cell, "false f no n down");
}

static void look_at_cell(const char *cell, column_look *look) {
    double readings[2];
    look->filled++;
    look->with_digits += strpbrk(cell, "0123456789") != NULL;
    look->with_spaces += strchr(cell, ' ') != NULL;
    if (number_readings(cell, readings)) {
        double number = isnan(readings[0]) ? readings[1] : readings[0];
        look->numbers++;
        look->fractions += number != floor(number);
        look->low = MIN(look->low, number);
        look->high = MAX(look->high, number);
    } else {
        look->dates += date_readings(cell, readings);
        look->clocks += parse_clock(cell, readings);
        look->verdicts += parse_verdict(cell, readings);
        look->events += is_usual_event(cell);
    }
}

column_look look_at(const text_row *rows, int count, int column) {
    column_look look = {.low = INFINITY, .high = -INFINITY, .counts_rows = count > 1};
    const char *seen[SAMPLE_ROWS + 1] = {0};
    for (int at = 0; at < count; at++) {
        const char *cell = column < rows[at].count ? rows[at].fields[column] : "";
        if (!is_missing_number(cell)) {
            look_at_cell(cell, &look);
            int other = 0;
            while (seen[other] && strcmp(seen[other], cell) != 0) {
                other++;
            }
            seen[other] = cell;
            look.distinct += other == look.distinct;
        }
        look.counts_rows &= look.numbers == at + 1 && (look.low == 0 || look.low == 1) &&
                            look.high == look.low + at && look.distinct == at + 1;
    }
    return look;
}
