// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The GPU's memory, which exists on the client alone. Here a buffer object has a page only from the
 * CPU's first touch of it until the next job starts, when the page is uploaded and taken away.
 *
 * From then on the GPU may have written it, so any CPU access to that object ends the run: a read
 * would bake the dry run's data into the recording, and a write could not be told from the GPU's.
 *
 * Until the first job the GPU has no address space, and the driver flushes nothing when it maps. So
 * a MAP waits for that job or for its BIND, and an object that has gone by then leaves no trace.
 *
 * An object that is mapped on demand waits for the first job that names it. If the CPU has written
 * it by then, it holds code, uniforms or a constant, and the GPU may only read it. So the CPU may
 * go on to add to it between jobs.
 */
#include <drm/drm_gem.h>
#include <drm/drm_vma_manager.h>
#include <linux/bitmap.h>
#include <linux/mm.h>
#include <linux/xarray.h>

#include "cloud/guest/drivershim/shim.h"

#define PAGE_BITS (PAGE_SIZE * BITS_PER_BYTE)
#define DATA_ACCESS (CODY_ACCESS_READ | CODY_ACCESS_WRITE)
#define CODE_ACCESS (CODY_ACCESS_READ | CODY_ACCESS_EXECUTE)

struct mapping {
    struct drm_gem_object *object;
    u64 va;
    u32 access;           /* on demand, decided with its MAP */
    unsigned jobs_before; /* the jobs that had started when it was mapped */
    bool is_on_demand, is_sent, is_bound;
    struct list_head unsent; /* in unsent_mappings until its MAP has been added */
    struct xarray pages;     /* those that the CPU has touched */
    struct xarray shelved;   /* by shelf_key() */
    struct xarray uploaded;  /* as the GPU has them, while it stays with the CPU */
    struct list_head dirty;  /* in dirty_mappings while there are any */
};

static DEFINE_XARRAY(by_address); /* GPU page number of the start */
static DEFINE_XARRAY(by_object);  /* object_key() */
static LIST_HEAD(dirty_mappings);
static LIST_HEAD(unsent_mappings);
static unsigned jobs_started;
static bool job_runs;
static struct drm_gem_object *(*driver_create_object)(struct drm_device *device, size_t size);

static unsigned long object_key(struct drm_gem_object *object)
{
    return drm_vma_node_start(&object->vma_node);
}

/* Whether no job can have written it, however many have run. */
static bool stays_with_cpu(const struct mapping *mapping)
{
    return mapping->is_on_demand && !(mapping->is_sent && (mapping->access & CODY_ACCESS_WRITE));
}

static void send_map(struct mapping *mapping)
{
    if (mapping->is_sent)
        return;
    list_del_init(&mapping->unsent);
    mapping->is_sent = true;
    if (mapping->is_on_demand)
        mapping->access = list_empty(&mapping->dirty) ? DATA_ACCESS : CODE_ACCESS;
    cody_link_add(&(struct cody_action){.op = CODY_OP_MAP,
                                        .va = mapping->va,
                                        .size = mapping->object->size,
                                        .value = mapping->access});
}

static void free_pages_of(struct xarray *pages)
{
    unsigned long index;
    struct page *page;

    xa_for_each (pages, index, page)
        __free_page(page);
    xa_destroy(pages);
}

/* Returns the page at `index`, which is a new one of zeros if need be, or NULL. */
static struct page *page_at(struct xarray *pages, unsigned long index)
{
    struct page *page = xa_load(pages, index);

    if (page)
        return page;
    page = alloc_page(GFP_KERNEL | __GFP_ZERO);
    return page && !xa_err(xa_store(pages, index, page, GFP_KERNEL)) ? page : NULL;
}

/* Mesa writes each byte of its pools once, so two copies of a page never disagree on it. */
static bool merge_page(struct page *into, struct page *from)
{
    if (into)
        bitmap_or(page_address(into), page_address(into), page_address(from), PAGE_BITS);
    return into;
}

static struct page *touch_page(struct mapping *mapping, unsigned long index)
{
    struct page *before = xa_load(&mapping->uploaded, index);
    struct page *page = page_at(&mapping->pages, index);

    if (list_empty(&mapping->dirty))
        list_add_tail(&mapping->dirty, &dirty_mappings);
    if (before)
        merge_page(page, before);
    return page;
}

/* A recording holds only the bytes of a page that are not zero, so the CPU may only add to it. */
static void remember_upload(struct mapping *mapping, unsigned long index, struct page *page)
{
    struct page *before = page_at(&mapping->uploaded, index);

    if (!before)
        cody_link_fail("the guest ran out of memory");
    else if (!bitmap_subset(page_address(before), page_address(page), PAGE_BITS))
        cody_link_fail(CODY_REFUSAL "the CPU overwrote GPU memory at %#llx that a job had used",
                       mapping->va + (index << PAGE_SHIFT));
    merge_page(before, page);
}

/* Adds an UPLOAD for each page that is not all zeros, in the order of addresses. */
static void upload(struct mapping *mapping)
{
    struct cody_action action = {
        .op = CODY_OP_UPLOAD, .flags = CODY_LIVE_PAGES, .length = PAGE_SIZE};
    unsigned long index;
    struct page *page;

    xa_for_each (&mapping->pages, index, page) {
        action.va = mapping->va + (index << PAGE_SHIFT);
        action.data = page_address(page);
        if (stays_with_cpu(mapping))
            remember_upload(mapping, index, page);
        if (memchr_inv(action.data, 0, PAGE_SIZE))
            cody_link_add(&action);
    }
}

static void take_pages(struct mapping *mapping)
{
    struct drm_gem_object *object = mapping->object;

    if (list_empty(&mapping->dirty))
        return;
    list_del_init(&mapping->dirty);
    drm_vma_node_unmap(&object->vma_node, object->dev->anon_inode->i_mapping);
    free_pages_of(&mapping->pages);
}

static unsigned long shelf_key(unsigned shelf, u32 index)
{
    return (unsigned long)shelf << 32 | index;
}

int cody_memory_shelve(unsigned shelf)
{
    struct mapping *mapping, *next;
    unsigned long index;
    struct page *page;

    if (jobs_started)
        return -EBUSY;
    list_for_each_entry_safe (mapping, next, &dirty_mappings, dirty) {
        xa_for_each (&mapping->pages, index, page)
            if (!merge_page(page_at(&mapping->shelved, shelf_key(shelf, index)), page))
                return -ENOMEM;
        take_pages(mapping);
    }
    return 0;
}

int cody_memory_unshelve(unsigned shelf)
{
    struct mapping *mapping;
    unsigned long address, key;
    struct page *page;

    if (jobs_started)
        return -EBUSY;
    xa_for_each (&by_address, address, mapping) {
        xa_for_each_range(&mapping->shelved, key, page, shelf_key(shelf, 0),
                          shelf_key(shelf, U32_MAX))
        {
            if (!merge_page(touch_page(mapping, lower_32_bits(key)), page))
                return -ENOMEM;
            __free_page(xa_erase(&mapping->shelved, key));
        }
    }
    return 0;
}

/* Leaves out an object if all that was written to it is on the shelves. */
void cody_memory_send_maps(void)
{
    struct mapping *mapping, *next;

    if (!jobs_started)
        return;
    list_for_each_entry_safe (mapping, next, &unsent_mappings, unsent)
        if (xa_empty(&mapping->shelved) || !list_empty(&mapping->dirty))
            send_map(mapping);
}

int cody_memory_withhold(u64 va, void *to, size_t size)
{
    struct mapping *mapping;

    list_for_each_entry (mapping, &dirty_mappings, dirty) {
        struct page *page = xa_load(&mapping->pages, (va - mapping->va) >> PAGE_SHIFT);

        if (page && offset_in_page(va) + size <= PAGE_SIZE) {
            memcpy(to, page_address(page) + offset_in_page(va), size);
            take_pages(mapping);
            list_del_init(&mapping->unsent);
            return 0;
        }
    }
    return -EFAULT;
}

void cody_memory_start_job(void)
{
    struct mapping *mapping, *next;

    jobs_started++;
    job_runs = true;
    cody_memory_send_maps();
    list_for_each_entry_safe (mapping, next, &dirty_mappings, dirty) {
        if (!mapping->is_sent)
            continue;
        upload(mapping);
        take_pages(mapping);
    }
}

void cody_memory_end_job(void)
{
    job_runs = false;
}

static const char *objection_to_access(const struct mapping *mapping)
{
    if (job_runs)
        return "while a job was running";
    if (mapping->is_bound)
        return "in a data buffer, whose contents exist only at replay";
    if (mapping->jobs_before != jobs_started && !stays_with_cpu(mapping))
        return "after a job could have written it, which would bake dry-run data into the "
               "recording";
    return NULL;
}

static vm_fault_t on_fault(struct vm_fault *fault)
{
    struct drm_gem_object *object = fault->vma->vm_private_data;
    struct mapping *mapping = xa_load(&by_object, object_key(object));
    unsigned long index = fault->pgoff - object_key(object);
    const char *objection;
    struct page *page;

    if (!mapping || index >= object->size >> PAGE_SHIFT)
        return VM_FAULT_SIGBUS;
    objection = objection_to_access(mapping);
    if (objection) {
        cody_link_fail(CODY_REFUSAL "the CPU %s GPU memory at %#llx %s",
                       fault->flags & FAULT_FLAG_WRITE ? "wrote" : "read",
                       mapping->va + (index << PAGE_SHIFT), objection);
        return VM_FAULT_SIGBUS;
    }
    page = touch_page(mapping, index);
    return page ? vmf_insert_pfn(fault->vma, fault->address, page_to_pfn(page)) : VM_FAULT_OOM;
}

static int on_mmap(struct drm_gem_object *object, struct vm_area_struct *vma)
{
    if (is_cow_mapping(vma->vm_flags))
        return -EINVAL;
    vm_flags_set(vma, VM_PFNMAP | VM_DONTEXPAND | VM_DONTDUMP);
    vma->vm_page_prot = vm_get_page_prot(vma->vm_flags);
    return 0;
}

static struct drm_gem_object *create_object(struct drm_device *device, size_t size)
{
    static const struct vm_operations_struct vm_ops = {
        .fault = on_fault, .open = drm_gem_vm_open, .close = drm_gem_vm_close};
    static struct drm_gem_object_funcs funcs;
    struct drm_gem_object *object = driver_create_object(device, size);

    if (!IS_ERR(object)) {
        funcs = *object->funcs;
        funcs.mmap = on_mmap;
        funcs.vm_ops = &vm_ops;
        object->funcs = &funcs;
    }
    return object;
}

void cody_memory_interpose(struct drm_driver *driver)
{
    driver_create_object = driver->gem_create_object;
    driver->gem_create_object = create_object;
}

/* Returns NULL once it has ended the run. */
static struct mapping *add_mapping(struct drm_gem_object *object, u64 va)
{
    struct mapping *mapping = kzalloc(sizeof(*mapping), GFP_KERNEL);

    if (mapping) {
        mapping->object = object;
        mapping->va = va;
        mapping->jobs_before = jobs_started;
        xa_init(&mapping->pages);
        xa_init(&mapping->shelved);
        xa_init(&mapping->uploaded);
        INIT_LIST_HEAD(&mapping->dirty);
        INIT_LIST_HEAD(&mapping->unsent);
    }
    if (mapping && !xa_insert(&by_address, va >> PAGE_SHIFT, mapping, GFP_KERNEL) &&
        !xa_insert(&by_object, object_key(object), mapping, GFP_KERNEL))
        return mapping;
    cody_link_fail("the guest cannot keep track of another buffer object");
    return NULL;
}

void cody_memory_add(struct drm_gem_object *object, u64 va, u32 access)
{
    struct mapping *mapping = add_mapping(object, va);

    if (mapping) {
        mapping->access = access;
        list_add_tail(&mapping->unsent, &unsent_mappings);
    }
}

void cody_memory_add_on_demand(struct drm_gem_object *object, u64 va)
{
    struct mapping *mapping = add_mapping(object, va);

    if (mapping)
        mapping->is_on_demand = true;
}

void cody_memory_demand(struct drm_gem_object *object)
{
    struct mapping *mapping = xa_load(&by_object, object_key(object));

    if (mapping)
        send_map(mapping);
}

void cody_memory_remove(u64 va)
{
    struct mapping *mapping = xa_erase(&by_address, va >> PAGE_SHIFT);

    if (!mapping)
        return;
    if (mapping->is_sent)
        cody_link_add(
            &(struct cody_action){.op = CODY_OP_UNMAP, .va = va, .size = mapping->object->size});
    list_del(&mapping->unsent);
    xa_erase(&by_object, object_key(mapping->object));
    take_pages(mapping);
    free_pages_of(&mapping->shelved);
    free_pages_of(&mapping->uploaded);
    kfree(mapping);
}

bool cody_memory_is_empty(void)
{
    return xa_empty(&by_address);
}

int cody_memory_bind(const struct cody_control_bind *bind)
{
    struct mapping *mapping = xa_load(&by_address, bind->va >> PAGE_SHIFT);
    __le32 buffer = cpu_to_le32(bind->buffer);

    if (!mapping || mapping->va != bind->va || mapping->is_bound ||
        bind->size > mapping->object->size)
        return -EINVAL;
    if (!list_empty(&mapping->dirty))
        cody_link_fail(CODY_REFUSAL "the CPU touched the data buffer at %#llx", mapping->va);
    mapping->is_bound = true;
    send_map(mapping);
    cody_link_add(&(struct cody_action){.op = CODY_OP_BIND,
                                        .va = bind->va,
                                        .size = bind->size,
                                        .length = sizeof(buffer),
                                        .data = (const u8 *)&buffer});
    return 0;
}
