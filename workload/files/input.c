#include "workload/files/input.h"

#include <math.h>
#include <string.h>

#include "workload/files/image.h"
#include "workload/files/mapping.h"
#include "workload/files/npy.h"
#include "workload/files/onnx.h"

enum form {
    FORM_NPY,
    FORM_PROTOBUF,
    FORM_IMAGE,
    FORM_RAW
};

/* Whether `given` is `expected`, perhaps without leading dimensions of 1. */
static bool shape_fits(const struct cody_shape *given, const struct cody_shape *expected)
{
    unsigned missing = expected->rank - given->rank;

    return given->rank <= expected->rank && cody_shape_span(expected, 0, missing) == 1 &&
           !memcmp(given->dims, expected->dims + missing, given->rank * sizeof(int64_t));
}

static bool convert(const struct cody_tensor *tensor, const struct cody_binding *binding,
                    uint8_t *to, struct cody_error *error)
{
    struct cody_shape expected = cody_shape_of(binding);

    if (!shape_fits(&tensor->shape, &expected))
        return cody_fail(error, "input %s expects the shape %s, but this is %s", binding->name,
                         cody_shape_print(&expected).text, cody_shape_print(&tensor->shape).text);
    if (tensor->type == binding->type) {
        memcpy(to, tensor->data, cody_binding_size(binding));
        return true;
    }
    for (int64_t i = 0, count = cody_shape_count(&expected); i < count; i++) {
        double value = cody_element_get(tensor->type, tensor->data, i);

        cody_element_set(binding->type, to, i, value);
        double kept = cody_element_get(binding->type, to, i);

        if (cody_type_is_float(binding->type) ? isinf(kept) && !isinf(value) : kept != value)
            return cody_fail(error, "input %s is %s, which cannot hold the value %g", binding->name,
                             cody_type_name(binding->type), value);
    }
    return true;
}

static bool read_npy(const struct cody_mapped_file *file, const struct cody_binding *binding,
                     uint8_t *to, struct cody_error *error)
{
    struct cody_buffer rearranged = {0};
    struct cody_tensor tensor;
    bool done = cody_npy_decode(file->data, file->size, &tensor, &rearranged, error) &&
                convert(&tensor, binding, to, error);

    cody_buffer_free(&rearranged);
    return done;
}

/* Almost any bytes are some protobuf message; a tensor at least has a type. */
static bool parse_protobuf(struct cody_onnx *onnx, const char *path,
                           const struct cody_mapped_file *file)
{
    return cody_onnx_parse(onnx, &onnx__tensor_proto__descriptor, path, file->data, file->size) &&
           ((Onnx__TensorProto *)onnx->message)->has_data_type;
}

static bool read_protobuf(const char *path, const struct cody_mapped_file *file,
                          const struct cody_binding *binding, uint8_t *to, struct cody_error *error)
{
    struct cody_onnx onnx;
    struct cody_tensor tensor;
    bool done =
        parse_protobuf(&onnx, path, file)
            ? cody_onnx_tensor(&onnx, (Onnx__TensorProto *)onnx.message, &tensor, error) &&
                  convert(&tensor, binding, to, error)
            : cody_fail(error, "%s",
                        onnx.excess ? onnx.excess : "it is not an ONNX tensor, or is cut short");

    cody_onnx_free(&onnx);
    return done;
}

static bool read_raw(const struct cody_mapped_file *file, const struct cody_binding *binding,
                     uint8_t *to, struct cody_error *error)
{
    struct cody_shape expected = cody_shape_of(binding);
    size_t size = cody_binding_size(binding);

    if (file->size != size)
        return cody_fail(error,
                         "it is not .npy, .pb, PNG or JPEG, and has %zu bytes where input %s, as "
                         "raw %s of the shape %s, has %zu",
                         file->size, binding->name, cody_type_name(binding->type),
                         cody_shape_print(&expected).text, size);
    memcpy(to, file->data, size);
    return true;
}

/* Finds how the input holds an image of that size. Channels come first if both orders fit. */
static bool arrange(const struct cody_picture *image, const struct cody_shape *expected,
                    unsigned *channels, bool *planar)
{
    static const unsigned counts[] = {1, 3, 4};
    struct cody_shape bare = {2, {image->height, image->width}};

    for (size_t i = 0; i < CODY_COUNT(counts); i++) {
        struct cody_shape first = {3, {counts[i], image->height, image->width}};
        struct cody_shape last = {3, {image->height, image->width, counts[i]}};

        *channels = counts[i];
        *planar = shape_fits(&first, expected);
        if (*planar || shape_fits(&last, expected) || shape_fits(&bare, expected))
            return true;
    }
    return false;
}

/* A sample from 0 to 1, as in an image of `channels` channels. */
static double sample(const struct cody_picture *image, int64_t pixel, unsigned channel,
                     unsigned channels)
{
    double full = image->type == CODY_TYPE_UINT16 ? UINT16_MAX : UINT8_MAX;
    double stored[4] = {0};

    for (unsigned i = 0; i < image->channels; i++)
        stored[i] = cody_element_get(image->type, image->samples.data, pixel * image->channels + i);
    if (channel == 3)
        return image->channels % 2 ? 1 : stored[image->channels - 1] / full;
    if (image->channels < 3)
        return stored[0] / full;
    if (channels == 1) /* luma, by ITU-R BT.601 */
        return round(0.299 * stored[0] + 0.587 * stored[1] + 0.114 * stored[2]) / full;
    return stored[channel] / full;
}

static double for_channel(const struct cody_per_channel *given, unsigned channel, double otherwise)
{
    return given->count ? given->values[given->count > 1 ? channel : 0] : otherwise;
}

static bool convert_image(const struct cody_picture *image, const struct cody_binding *binding,
                          const struct cody_normalisation *by, uint8_t *to,
                          struct cody_error *error)
{
    struct cody_shape expected = cody_shape_of(binding);
    int64_t pixels = (int64_t)image->height * image->width;
    bool is_float = cody_type_is_float(binding->type), planar;
    unsigned channels;

    if (!arrange(image, &expected, &channels, &planar))
        return cody_fail(error,
                         "input %s expects the shape %s, but this image is %ux%ux%u (channels, "
                         "height, width); resize it",
                         binding->name, cody_shape_print(&expected).text, image->channels,
                         image->height, image->width);
    if (!is_float && (binding->type != CODY_TYPE_UINT8 || by->mean.count || by->std.count))
        return cody_fail(error,
                         "input %s is %s; an image needs a float input, or uint8 without --mean "
                         "and --std",
                         binding->name, cody_type_name(binding->type));
    if ((by->mean.count > 1 && by->mean.count != channels) ||
        (by->std.count > 1 && by->std.count != channels))
        return cody_fail(error,
                         "input %s has %u channel(s); give --mean and --std one value each, "
                         "or one per channel",
                         binding->name, channels);
    for (int64_t pixel = 0; pixel < pixels; pixel++) {
        for (unsigned channel = 0; channel < channels; channel++) {
            double value = sample(image, pixel, channel, channels);

            value = is_float ? (value - for_channel(&by->mean, channel, 0)) /
                                   for_channel(&by->std, channel, 1)
                             : round(value * UINT8_MAX);
            cody_element_set(binding->type, to,
                             planar ? channel * pixels + pixel : pixel * channels + channel, value);
        }
    }
    return true;
}

static bool read_image(const struct cody_mapped_file *file, const struct cody_binding *binding,
                       const struct cody_normalisation *normalisation, uint8_t *to,
                       struct cody_error *error)
{
    struct cody_picture image;
    bool done = cody_picture_decode(file->data, file->size, &image, error) &&
                convert_image(&image, binding, normalisation, to, error);

    cody_buffer_free(&image.samples);
    return done;
}

static bool has_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');

    return dot && !strcasecmp(dot + 1, extension);
}

/* The content decides; the name only where the content is ambiguous, as raw bytes can be. */
static enum form form_of(const char *path, const struct cody_mapped_file *file, size_t raw_size)
{
    struct cody_onnx onnx;

    if (cody_is_npy(file->data, file->size))
        return FORM_NPY;
    if (cody_is_png(file->data, file->size) ||
        (cody_is_jpeg(file->data, file->size) && file->size != raw_size) ||
        has_extension(path, "png") || has_extension(path, "jpg") || has_extension(path, "jpeg"))
        return FORM_IMAGE;
    if (has_extension(path, "npy") || has_extension(path, "npz"))
        return FORM_NPY;
    if (has_extension(path, "pb"))
        return FORM_PROTOBUF;
    if (file->size == raw_size)
        return FORM_RAW;
    bool is_tensor = parse_protobuf(&onnx, path, file);

    cody_onnx_free(&onnx);
    return is_tensor ? FORM_PROTOBUF : FORM_RAW;
}

bool cody_input_read(const char *path, const struct cody_binding *binding,
                     const struct cody_normalisation *normalisation, uint8_t *to, bool *is_image,
                     struct cody_error *error)
{
    struct cody_mapped_file file;

    if (!cody_mapped_file_open(&file, path, error))
        return false;
    enum form form = form_of(path, &file, cody_binding_size(binding));
    bool done = form == FORM_NPY        ? read_npy(&file, binding, to, error)
                : form == FORM_PROTOBUF ? read_protobuf(path, &file, binding, to, error)
                : form == FORM_IMAGE    ? read_image(&file, binding, normalisation, to, error)
                                        : read_raw(&file, binding, to, error);

    *is_image = form == FORM_IMAGE;
    cody_mapped_file_close(&file);
    return done || cody_fail_within(error, "%s", path);
}
