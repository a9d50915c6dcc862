#include "cloud/vm/devicetree.h"

#include <libfdt.h>
#include <stdlib.h>

#include "base/file.h"
#include "cloud/vm/memfd.h"

#define MAX_TREE_SIZE (1 << 16)

static bool read_tree(const struct cody_image *image, const char *name, const char *ending,
                      struct cody_buffer *tree, struct cody_error *error)
{
    char *path = cody_format("%s/%s.%s", image->folder, name, ending);
    bool ok = cody_file_read(path, MAX_TREE_SIZE, tree, error) &&
              (!fdt_check_full(tree->data, tree->size) || cody_fail(error, "%s is damaged", path));

    free(path);
    return ok;
}

int cody_devicetree_make(const struct cody_image *image, const char *overlay_name,
                         struct cody_error *error)
{
    struct cody_buffer base = {0}, overlay = {0};
    void *merged = cody_alloc(2, MAX_TREE_SIZE);
    int fd = -1, status;

    if (read_tree(image, "virt", "dtb", &base, error) &&
        read_tree(image, overlay_name, "dtbo", &overlay, error)) {
        if ((status = fdt_open_into(base.data, merged, 2 * MAX_TREE_SIZE)) ||
            (status = fdt_overlay_apply(merged, overlay.data)) || (status = fdt_pack(merged)))
            cody_error_set(error, "cannot merge the device tree %s: %s", overlay_name,
                           fdt_strerror(status));
        else
            fd = cody_memfd_make("cody-devicetree", merged, fdt_totalsize(merged), error);
    }
    cody_buffer_free(&base);
    cody_buffer_free(&overlay);
    free(merged);
    return fd;
}
