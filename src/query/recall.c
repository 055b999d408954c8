#include "query/recall.h"

#include <math.h>

bool is_memorable(const thaw_view *view, const thaw_list_request *request, const profile *user) {
    return !request->exclude_events.at && !request->explain &&
           view->extended == &view->model->plain && user->index >= 0 &&
           names_find(&view->extra[THAW_USERS].ids, user->id) < 0;
}

bool recall_list(const selection *rules, const profile *user, list_entry *list) {
    remembered_list head;
    int32_t count = 0;
    if (!cache_recall(rules->view->model->cache, user->index, &head)) {
        return false;
    }
    for (int32_t at = 0; at < head.count && count < rules->length; at++) {
        list[count] = head.entries[at];
        count += !(rules->is_blocked && rules->is_blocked[list[count].index]);
    }
    return count == rules->length;
}

void remember_list(const selection *rules, const profile *user, const ranking *scores) {
    scored room[2 * REMEMBERED_LENGTH];
    selection unfiltered = {rules->view, rules->side, rules->popularity,
                            .length = REMEMBERED_LENGTH, .room = room};
    remembered_list head;
    head.count = select_list(&unfiltered, scores, head.entries);
    /* The scores of those that only fill a list depend on what else is in it. */
    while (head.count > 0 && isnan(scores->score[head.entries[head.count - 1].index])) {
        head.count--;
    }
    cache_remember(rules->view->model->cache, user->index, &head);
}
