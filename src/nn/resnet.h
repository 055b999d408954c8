/* ResNet-50 (He et al. 2016) for 32 x 32 images, with the stride on the 3 x 3 convolutions and the
 * parameter names that timm and torchvision use. Taps that can only meet padding have no weights.
 */
#pragma once

#include "nn/layers.h"
#include "nn/parameters.h"

enum {
    IMAGE_SIDE = 32,
    IMAGE_CHANNELS = 3,
    IMAGE_FLOATS = IMAGE_CHANNELS * IMAGE_SIDE * IMAGE_SIDE,
    STEM_SIZE = 7,
    RESNET_FEATURES = 2048,
    RESNET_BLOCKS = 16,
    RESNET_UNITS = 53,
};

/* A convolution and its batch norm. Unit u has the parameters 2 u and 2 u + 1. */
typedef struct resnet_unit {
    window shape;
    tensor weights;
    tensor norm;
} resnet_unit;

typedef struct bottleneck {
    resnet_unit *main;     /* three in a row */
    resnet_unit *shortcut; /* NULL for the identity */
} bottleneck;

typedef struct resnet {
    parameters learned;
    resnet_unit units[RESNET_UNITS]; /* the first works on patches, as a 1 x 1 convolution */
    bottleneck blocks[RESNET_BLOCKS];
} resnet;

/* Declares the parameters of a zeroed network, which must not move afterwards. */
void resnet_declare(resnet *network);

/* From a row of IMAGE_FLOATS for each image, as [channel][y][x], to one of RESNET_FEATURES. */
tensor resnet_forward(tape *self, const resnet *network, dense images);
