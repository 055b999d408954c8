/* Turning the log into thaw_data, for views and for training. */
#pragma once

#include "server/store/feedback.h"

/* Each adds to `data`. */

/* An object of texts. */
bool gather_attributes(task *work, thaw_side side, const char *id, json_t *attributes,
                       thaw_data *data);

/* A feedback_visitor. */
bool gather_event(task *work, const feedback *one, void *data);

/* How one user differs from what the model holds; with a NULL id, how every user does. */
bool gather_user(task *work, const char *id, thaw_data *data);

/* Hides the users whose deleted histories the model may still hold. */
bool gather_deleted_users(task *work, thaw_data *data);

/* How the items differ from what the model holds, with the feedback that places new ones. */
bool gather_catalogue(task *work, thaw_data *data);

/* All that there is to train on. */
bool gather_everything(task *work, thaw_data *data);

/* The last position up to which the task's model agrees with the log. O(rows of the log). */
int64_t measure_absorbed(task *work);
