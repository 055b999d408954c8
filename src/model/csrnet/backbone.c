/* Where ResNet-50's weights come from: a file, the host, or a seed. */
#include "base/numbers.h"
#include "model/csrnet/csrnet.h"

#include <math.h>
#include <string.h>

bool backbone_is(const csrnet *model, const char *name) {
    return strcmp(model->options.backbone.text, name) == 0;
}

/* The file has [output][input][y][x], and the first convolution's rows are in that order too. */
static thaw_status import_weights(store file, const resnet_unit *unit, bool is_first) {
    dense weights = unit->weights.value;
    tap_range live = live_taps(unit->shape);
    int64_t size = unit->shape.size;
    int64_t inputs = weights.rows / (live.count * live.count);
    const int64_t usual[] = {weights.columns, inputs, size, size};
    const int64_t first[] = {weights.columns, IMAGE_CHANNELS, STEM_SIZE, STEM_SIZE};
    const float *values = NULL;
    TRY(store_tensor(file, "weight", is_first ? first : usual, COUNT_OF(usual), &values));
    for (int32_t row = 0; row < weights.rows; row++) {
        int64_t y = live.first + row / inputs / live.count;
        int64_t x = live.first + row / inputs % live.count;
        const float *from = values + (row % inputs * size + y) * size + x;
        for (int32_t output = 0; output < weights.columns; output++) {
            dense_row(weights, row)[output] = from[output * inputs * size * size];
        }
    }
    return THAW_OK;
}

static thaw_status import_norm(store file, dense norm) {
    static const char *const rows[NORM_ROWS] = {"weight", "bias", "running_mean", "running_var"};
    for (int row = 0; row < NORM_ROWS; row++) {
        const float *values = NULL;
        TRY(store_tensor(file, rows[row], &(int64_t){norm.columns}, 1, &values));
        memcpy(dense_row(norm, row), values, (size_t)norm.columns * sizeof *values);
    }
    return THAW_OK;
}

static thaw_status import_units(store file, void *content) {
    const resnet *backbone = content;
    const parameter *named = backbone->learned.list;
    for (int unit = 0; unit < RESNET_UNITS; unit++, named += 2) {
        TRY(import_weights(store_part(file, named[0].name), &backbone->units[unit], unit == 0));
        TRY(import_norm(store_part(file, named[1].name), backbone->units[unit].norm.value));
    }
    for (int64_t at = 0; at < backbone->learned.size; at++) {
        if (!isfinite(backbone->learned.values[at])) {
            return FAIL(file.context, THAW_BAD_INPUT, "some of its weights are not finite");
        }
    }
    return THAW_OK;
}

thaw_status backbone_import(thaw_context *context, arena *memory, const char *path,
                            resnet *backbone) {
    ALLOCATE(context, memory, backbone->learned.values, backbone->learned.size);
    parameters_bind(&backbone->learned);
    thaw_status status = store_import(context, path, import_units, backbone);
    if (status != THAW_OK) {
        set_message(context,
                    "%s. A backbone is imagenet, random, none, or a safetensors file of "
                    "ResNet-50 as timm names its weights",
                    context->message);
    }
    return status;
}

void backbone_declare(csrnet *model) {
    if (!backbone_is(model, "none")) {
        resnet_declare(&model->backbone);
        model->second.backbone = &model->backbone;
    }
}

thaw_status backbone_fill(const training *job, csrnet *model) {
    thaw_context *context = job->context;
    const char *path = model->options.backbone.text;
    if (backbone_is(model, "none")) {
        return model->options.fine_tunes
                   ? FAIL(context, THAW_BAD_ARGUMENT, "fine_tune needs a backbone")
                   : THAW_OK;
    }
    if (backbone_is(model, "random")) {
        return parameters_fill(context, job->memory, &model->backbone.learned, job->data->seed);
    }
    if (backbone_is(model, "imagenet")) {
        if (!context->fetch) {
            return FAIL(context, THAW_BAD_ARGUMENT,
                        "this program cannot fetch the ImageNet weights; set backbone to the path "
                        "of the model.safetensors of " THAW_IMAGENET_WEIGHTS ", or to random");
        }
        TRY(context->fetch(context, THAW_IMAGENET_WEIGHTS, &path));
    }
    return backbone_import(context, job->memory, path, &model->backbone);
}

/* Random weights that never learned are made again from the seed. */
thaw_status backbone_store(store file, const dataset *data, csrnet *model) {
    parameters *learned = &model->backbone.learned;
    if (backbone_is(model, "none")) {
        return THAW_OK;
    }
    if (backbone_is(model, "random") && !model->options.fine_tunes) {
        return file.is_loading ? parameters_fill(file.context, file.memory, learned, data->seed)
                               : THAW_OK;
    }
    STORE(file, "backbone", learned->values, learned->size);
    if (file.is_loading) {
        parameters_bind(learned);
    }
    return THAW_OK;
}
