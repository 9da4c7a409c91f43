/* Calls NVIDIA's libraries, normally in a subprocess. The prototypes are declared here, so no CUDA
 * header is required. Each line of the response is a key followed by its values. */
#include "probe.h"

enum {
  ATTRIBUTE_MAJOR = 75,
  ATTRIBUTE_MINOR = 76,
  MAX_PROBED_DEVICES = 4096,
  DEVICE_NAME_SIZE = 256
};

typedef struct {
  void *library;
  ga_string_buffer *response;
  bool has_missing_symbol;
} library_session;

static ga_function_pointer load_optional_symbol(const library_session *session, const char *name) {
  ga_function_pointer function =
      ga_library_find_function(session->library, ga_format_string("%s_v2", name));
  return function ? function : ga_library_find_function(session->library, name);
}

static ga_function_pointer load_required_symbol(library_session *session, const char *name) {
  ga_function_pointer function = load_optional_symbol(session, name);
  if (!function && !session->has_missing_symbol)
    ga_buffer_append(session->response, "missing %s\n", name);
  session->has_missing_symbol |= !function;
  return function;
}

static bool check_library_status(const library_session *session, int error_code) {
  if (error_code)
    ga_buffer_append(session->response, "error %d\n", error_code);
  return error_code == 0;
}

static void write_gpu_record(const library_session *session, int major, int minor, bool is_mig,
                             char *name, char *uuid) {
  name[DEVICE_NAME_SIZE - 1] = uuid[DEVICE_NAME_SIZE - 1] = '\0';
  ga_buffer_append(session->response, "gpu %d.%d %d x%s x%s\n", major, minor, is_mig,
                   ga_encode_hex(name), ga_encode_hex(uuid));
}

static bool query_driver_version(library_session *session) {
  int (*get_version)(int *) = (int (*)(int *))load_required_symbol(session, "cuDriverGetVersion");
  int version = 0;
  if (!get_version)
    return false;
  ga_buffer_append(session->response, "path x%s\n",
                   ga_encode_hex(ga_library_get_path((ga_function_pointer)get_version)));
  if (!check_library_status(session, get_version(&version)))
    return false;
  ga_buffer_append(session->response, "version %d\n", version);
  return true;
}

static void query_driver_gpus(library_session *session) {
  if (!query_driver_version(session))
    return;
  int (*init)(unsigned) = (int (*)(unsigned))load_required_symbol(session, "cuInit");
  if (!init || !check_library_status(session, init(0)))
    return;
  int (*get_count)(int *) = (int (*)(int *))load_required_symbol(session, "cuDeviceGetCount");
  int (*get_device)(int *, int) = (int (*)(int *, int))load_required_symbol(session, "cuDeviceGet");
  int (*get_attribute)(int *, int, int) =
      (int (*)(int *, int, int))load_required_symbol(session, "cuDeviceGetAttribute");
  int (*get_name)(char *, int, int) =
      (int (*)(char *, int, int))load_optional_symbol(session, "cuDeviceGetName");
  int device_count = 0;
  if (session->has_missing_symbol || !check_library_status(session, get_count(&device_count)))
    return;
  for (int i = 0; i < device_count && i < MAX_PROBED_DEVICES; i++) {
    int device = 0, major = 0, minor = 0;
    char name[DEVICE_NAME_SIZE] = "", uuid[DEVICE_NAME_SIZE] = "";
    if (get_device(&device, i) || get_attribute(&major, ATTRIBUTE_MAJOR, device) ||
        get_attribute(&minor, ATTRIBUTE_MINOR, device)) {
      ga_buffer_append(session->response, "lost %d\n", i);
      continue;
    }
    if (get_name)
      get_name(name, DEVICE_NAME_SIZE, device);
    write_gpu_record(session, major, minor, false, name, uuid);
  }
}

static void query_runtime_gpus(library_session *session) {
  int (*get_count)(int *) = (int (*)(int *))load_required_symbol(session, "cudaGetDeviceCount");
  int (*get_attribute)(int *, int, int) =
      (int (*)(int *, int, int))load_required_symbol(session, "cudaDeviceGetAttribute");
  int (*get_properties)(void *, int) =
      (int (*)(void *, int))load_optional_symbol(session, "cudaGetDeviceProperties");
  int (*get_version)(int *) = (int (*)(int *))load_optional_symbol(session, "cudaDriverGetVersion");
  int device_count = 0, version = 0;
  if (get_version && !get_version(&version))
    ga_buffer_append(session->response, "version %d\n", version);
  if (session->has_missing_symbol || !check_library_status(session, get_count(&device_count)))
    return;
  for (int i = 0; i < device_count && i < MAX_PROBED_DEVICES; i++) {
    int major = 0, minor = 0;
    char uuid[DEVICE_NAME_SIZE] = "";
    /* The layout of cudaDeviceProp changes between CUDA releases, but `name` is always its first
     * field. */
    char *name = (char *)ga_pool_alloc(16384);
    if (get_properties)
      get_properties(name, i);
    if (get_attribute(&major, ATTRIBUTE_MAJOR, i) || get_attribute(&minor, ATTRIBUTE_MINOR, i))
      ga_buffer_append(session->response, "lost %d\n", i);
    else
      write_gpu_record(session, major, minor, false, name, uuid);
    ga_pool_free(name);
  }
}

static void query_nvml_gpus(library_session *session) {
  typedef int string_getter(void *, char *, unsigned);
  typedef int pair_getter(void *, int *, int *);
  int (*init)(void) = (int (*)(void))load_required_symbol(session, "nvmlInit");
  if (!init || !check_library_status(session, init()))
    return;
  int (*get_count)(unsigned *) =
      (int (*)(unsigned *))load_required_symbol(session, "nvmlDeviceGetCount");
  int (*get_device)(unsigned, void **) =
      (int (*)(unsigned, void **))load_required_symbol(session, "nvmlDeviceGetHandleByIndex");
  pair_getter *get_capability =
      (pair_getter *)load_required_symbol(session, "nvmlDeviceGetCudaComputeCapability");
  pair_getter *get_mig_mode = (pair_getter *)load_optional_symbol(session, "nvmlDeviceGetMigMode");
  string_getter *get_name = (string_getter *)load_optional_symbol(session, "nvmlDeviceGetName");
  string_getter *get_uuid = (string_getter *)load_optional_symbol(session, "nvmlDeviceGetUUID");
  unsigned device_count = 0;
  if (session->has_missing_symbol || !check_library_status(session, get_count(&device_count)))
    return;
  for (unsigned i = 0; i < device_count && i < MAX_PROBED_DEVICES; i++) {
    enum { NO_PERMISSION = 4 };
    void *device = NULL;
    int major = 0, minor = 0, mig_mode = 0, pending_mig_mode = 0;
    char name[DEVICE_NAME_SIZE] = "", uuid[DEVICE_NAME_SIZE] = "";
    int error_code = get_device(i, &device);
    if (error_code == NO_PERMISSION)
      continue; /* the GPU is allocated to another scheduler job */
    if (error_code || get_capability(device, &major, &minor)) {
      ga_buffer_append(session->response, "lost %u\n", i);
      continue;
    }
    if (get_name)
      get_name(device, name, 96);
    if (get_uuid)
      get_uuid(device, uuid, 96);
    if (get_mig_mode)
      get_mig_mode(device, &mig_mode, &pending_mig_mode);
    write_gpu_record(session, major, minor, mig_mode == 1, name, uuid);
  }
}

void ga_run_library_task(const ga_string_list *arguments, ga_string_buffer *response) {
  library_session session = {NULL, response, false};
  const char *query = arguments->count ? arguments->items[0] : "";
  const char *load_error = NULL;
  ga_buffer_append(response, "question %s\n", query);
  for (int i = 1; i < arguments->count && !session.library && !load_error; i++)
    session.library = ga_library_open(arguments->items[i], &load_error);
  if (load_error)
    ga_buffer_append(response, "broken x%s\n", ga_encode_hex(load_error));
  else if (!session.library)
    ga_buffer_append(response, "absent\n");
  else if (ga_string_equals(query, "version"))
    query_driver_version(&session);
  else if (ga_string_equals(query, "driver"))
    query_driver_gpus(&session);
  else if (ga_string_equals(query, "runtime"))
    query_runtime_gpus(&session);
  else if (ga_string_equals(query, "nvml"))
    query_nvml_gpus(&session);
  ga_buffer_append(response, "end\n");
}
