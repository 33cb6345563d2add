/* A plugin that claims files ending in ".ir", and does wrong in the way that its one option names.
   With "queries" it does nothing wrong, and says what the linker told it. */
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <plugin-api.h>

static struct ld_plugin_tv vector[64];
static const char *mode = "";
static void *handle;
static struct ld_plugin_symbol symbol = {.name = "from_ir"};

#define CALL(tag, name) vector[LDPT_##tag].tv_u.tv_##name
#define SAY(...) CALL(MESSAGE, message)(LDPL_INFO, __VA_ARGS__)

static int is(const char *name) { return strcmp(mode, name) == 0; }

static void describe_sections(void *file) {
  unsigned count;
  CALL(GET_INPUT_SECTION_COUNT, get_input_section_count)(file, &count);
  for (unsigned index = 0; index < count; index++) {
    struct ld_plugin_section section = {file, index};
    char *name;
    const unsigned char *contents;
    unsigned type, alignment;
    uint64_t size;
    size_t length;
    CALL(GET_INPUT_SECTION_NAME, get_input_section_name)(section, &name);
    CALL(GET_INPUT_SECTION_TYPE, get_input_section_type)(section, &type);
    CALL(GET_INPUT_SECTION_ALIGNMENT, get_input_section_alignment)(section, &alignment);
    CALL(GET_INPUT_SECTION_SIZE, get_input_section_size)(section, &size);
    CALL(GET_INPUT_SECTION_CONTENTS, get_input_section_contents)(section, &contents, &length);
    if (strcmp(name, ".greeting") == 0)
      SAY("%s type %u align %u size %lu holds %.*s %.1f", name, type, alignment, size, (int)length, contents, 2.5);
    free(name);
  }
}

static enum ld_plugin_status claim(const struct ld_plugin_input_file *file, int *claimed) {
  if (is("queries")) describe_sections(file->handle);
  if (!strstr(file->name, ".ir")) return LDPS_OK;
  handle = file->handle;
  if (is("crash")) raise(SIGSEGV);
  if (is("fatal")) {
    CALL(MESSAGE, message)(LDPL_FATAL, "cannot read %s at %d", file->name, 42);
    puts("carried on");
  }
  if (is("error")) CALL(MESSAGE, message)(LDPL_ERROR, "bad magic");
  if (is("status")) return LDPS_ERR;
  if (is("early")) CALL(GET_SYMBOLS, get_symbols)(handle, 1, &symbol);
  if (is("kind")) symbol.def = 9;
  if (is("visibility")) symbol.visibility = 7;
  CALL(ADD_SYMBOLS, add_symbols)(is("handle") ? (void *)0xbad : handle, is("count") ? -1 : 1, &symbol);
  *claimed = !is("unclaimed");
  return LDPS_OK;
}

static enum ld_plugin_status all_symbols_read(void) {
  struct ld_plugin_input_file file;
  if (is("exit")) exit(0);
  if (is("hang")) {
    if (system("mktemp >/dev/null") == 0 && fork() == 0) {
      printf("%d\n", getpid());
      fflush(stdout);
    }
    for (;;) pause();
  }
  if (is("late")) CALL(ADD_SYMBOLS, add_symbols)(handle, 1, &symbol);
  if (is("missing")) CALL(ADD_INPUT_FILE, add_input_file)("nowhere.o");
  CALL(GET_SYMBOLS, get_symbols)(handle, is("too-many") ? 2 : 1, &symbol);
  CALL(GET_INPUT_FILE, get_input_file)(handle, &file);
  if (is("queries")) {
    char text[3] = "";
    const void *view;
    const char **wrapped;
    uint64_t count;
    CALL(GET_VIEW, get_view)(handle, &view);
    CALL(GET_WRAP_SYMBOLS, get_wrap_symbols)(&count, &wrapped);
    if (pread(file.fd, text, 2, file.offset) == 2)
      SAY("read %s view %.2s wraps %lu %s resolution %d", text, view, count, wrapped[0], symbol.resolution);
  }
  if (!is("leak")) CALL(RELEASE_INPUT_FILE, release_input_file)(handle);
  return LDPS_OK;
}

static enum ld_plugin_status cleanup(void) {
  if (is("abort")) abort();
  return LDPS_OK;
}

enum ld_plugin_status onload(struct ld_plugin_tv *entry) {
  for (; entry->tv_tag != LDPT_NULL; entry++) vector[entry->tv_tag] = *entry;
  if (CALL(OPTION, string)) mode = CALL(OPTION, string);
  if (is("refuse")) return LDPS_ERR;
  CALL(REGISTER_CLAIM_FILE_HOOK, register_claim_file)(claim);
  CALL(REGISTER_ALL_SYMBOLS_READ_HOOK, register_all_symbols_read)(all_symbols_read);
  CALL(REGISTER_CLEANUP_HOOK, register_cleanup)(cleanup);
  return LDPS_OK;
}
