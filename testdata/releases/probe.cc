// A plugin for lto1 that prints, as one Python literal, what a reader of this release's bytecode must know.
// generate.py builds and runs it, and defines CLAUSE_COUNT, a count for which GCC's headers have no name.

#define INCLUDE_MAP
#define INCLUDE_MEMORY
#define INCLUDE_STRING
#define INCLUDE_VECTOR
#include "gcc-plugin.h"
#include "backend.h"
#include "tree.h"
#include "gimple.h"
#include "internal-fn.h"
#include "cgraph.h"
#include "context.h"
#include "tree-pass.h"
#include "pass_manager.h"
#include "opts.h"
#include "data-streamer.h"
#include "tree-streamer.h"

int plugin_is_GPL_compatible;

static void
print_tree_codes ()
{
#define STRUCTURE(ts) { ts, #ts }
  static const struct { tree_node_structure_enum ts; const char *name; } structures[] = {
    STRUCTURE (TS_TYPED), STRUCTURE (TS_DECL_WRTL), STRUCTURE (TS_DECL_WITH_VIS), STRUCTURE (TS_EXP)
  };
  printf ("'tree_codes': [");
  for (int i = 0; i < LAST_AND_UNUSED_TREE_CODE; i++)
    {
      tree_code code = (tree_code) i;
      printf ("('%s', '%s', %d, %d, [", get_tree_code_name (code), TREE_CODE_CLASS_STRING (TREE_CODE_CLASS (code)),
              TREE_CODE_LENGTH (code), get_gimple_rhs_class (code));
      for (auto &structure : structures)
        if (CODE_CONTAINS_STRUCT (code, structure.ts))
          printf ("'%s',", structure.name);
      printf ("]),");
    }
  printf ("],\n");
}

static void
print_preloaded ()
{
  streamer_tree_cache_d *cache = streamer_tree_cache_create (false, false, true);
  auto slot_of = [&] (tree wanted) {
    for (unsigned slot = 0; slot < cache->nodes.length (); slot++)
      if (cache->nodes[slot] == wanted)
        return (int) slot;
    return -1;
  };
  printf ("'preloaded': [");
  for (tree t : cache->nodes)
    {
      tree name = TYPE_P (t) ? TYPE_IDENTIFIER (t) : DECL_P (t) ? DECL_NAME (t) : t;
      std::string text = name && TREE_CODE (name) == IDENTIFIER_NODE ? IDENTIFIER_POINTER (name) : "";
      if (TREE_CODE (t) == INTEGER_CST)
        text = std::to_string (TREE_INT_CST_ELT (t, 0));
      else if (INTEGRAL_TYPE_P (t) && text.empty ())
        text = (TYPE_UNSIGNED (t) ? "uint" : "int") + std::to_string (TYPE_PRECISION (t));
      tree type = CODE_CONTAINS_STRUCT (TREE_CODE (t), TS_TYPED) ? TREE_TYPE (t) : NULL_TREE;
      printf ("('%s', '%s', %d),", get_tree_code_name (TREE_CODE (t)), text.c_str (), type ? slot_of (type) : -1);
    }
  printf ("],\n'va_list_slot': %d,\n'void_type_slot': %d,\n", slot_of (va_list_type_node), slot_of (void_type_node));
  printf ("'void_list_slot': %d,\n", slot_of (void_list_node));
}

// The variable-length values of the optimization node that OPTIONS would give.
static std::vector<uint64_t>
streamed_values (gcc_options *options, unsigned *mask_words)
{
  cl_optimization saved = {};
  cl_optimization_save (&saved, options, &global_options_set);
  output_block *ob = create_output_block (LTO_section_function_body);
  std::vector<char> bytes (1 << 16);
  ob->main_stream->current_pointer = bytes.data ();
  ob->main_stream->left_in_block = bytes.size ();
  bitpack_d bp = bitpack_create (ob->main_stream);
  *mask_words = ARRAY_SIZE (saved.explicit_mask);
  // All ones mark where the values end, since the last value can have none of its "more" bits set.
  memset (saved.explicit_mask, 0xff, sizeof saved.explicit_mask);
  cl_optimization_stream_out (ob, &bp, &saved);
  streamer_write_bitpack (&bp);

  std::vector<uint64_t> values;
  uint64_t value = 0;
  int shift = 0;
  for (const char *p = bytes.data ();;)
    {
      uint64_t word = 0;
      for (int at = 0; at == 0 || (p[-1] & 0x80); at += 7)
        word |= (uint64_t) (*p++ & 0x7f) << at;
      if (word == ~(uint64_t) 0 && p + 10 * (*mask_words - 1) == ob->main_stream->current_pointer)
        return values;
      for (int group = 0; group < 16; group++, word >>= 4)
        {
          value |= (word & 7) << shift;
          shift += 3;
          if (!(word & 8))
            values.push_back (value), value = 0, shift = 0;
        }
    }
}

// Finds each option's place in an optimization node by changing it and seeing which value moves.
static void
print_optimization_values ()
{
  lto_push_out_decl_state (lto_new_out_decl_state ());
  unsigned mask_words;
  std::vector<uint64_t> usual = streamed_values (&global_options, &mask_words);
  auto place_of = [&] (gcc_options changed) {
    std::vector<uint64_t> values = streamed_values (&changed, &mask_words);
    for (unsigned i = 0; i < values.size () && i < usual.size (); i++)
      if (values[i] != usual[i])
        return (int) i;
    return -1;
  };
  printf ("'optimization_values': [");
#define LEVEL(name)                                                \
  {                                                                \
    gcc_options changed = global_options;                          \
    changed.x_##name ^= 1;                                         \
    printf ("(%d, '%s', False),", place_of (changed), #name);      \
  }
  LEVEL (optimize) LEVEL (optimize_size) LEVEL (optimize_debug) LEVEL (optimize_fast)
  for (unsigned i = 0; i < cl_options_count; i++)
    {
      gcc_options changed = global_options;
      void *variable = option_flag_var (i, &changed);
      if (!variable || !(cl_options[i].flags & CL_OPTIMIZATION))
        continue;
      bool is_string = cl_options[i].var_type == CLVC_STRING;
      if (is_string)
        *(const char **) variable = *(const char **) variable ? NULL : "1";
      else
        *(char *) variable ^= 1;
      printf ("(%d, '%s', %s),", place_of (changed), cl_options[i].opt_text, is_string ? "True" : "False");
    }
  printf ("],\n'optimization_defaults': [");
  for (uint64_t value : usual)
    printf ("%d,", (int) value);
  printf ("],\n'optimization_mask_words': %u,\n", mask_words);
}

// With every value zero, each word of a target node is one byte; its strings share the first.
static void
print_target_words ()
{
  cl_target_option zero = {};
  output_block *ob = create_output_block (LTO_section_function_body);
  bitpack_d bp = bitpack_create (ob->main_stream);
  cl_target_option_stream_out (ob, &bp, &zero);
  streamer_write_bitpack (&bp);
  printf ("'target_words': %u,\n", ob->main_stream->total_size - 1);
}

// The words of a target node that decide whether one function may be inlined into another.
static void
print_target_places ()
{
  printf ("'target_places': {");
#define PLACE(name, field)                                                     \
  {                                                                            \
    cl_target_option changed = {};                                             \
    *(char *) &changed.field = 1;                                              \
    output_block *ob = create_output_block (LTO_section_function_body);        \
    bitpack_d bp = bitpack_create (ob->main_stream);                           \
    cl_target_option_stream_out (ob, &bp, &changed);                           \
    streamer_write_bitpack (&bp);                                              \
    char *words = ob->main_stream->current_pointer - ob->main_stream->total_size + 1; \
    printf ("'%s': %d,", name, (int) ((char *) memchr (words, 1, ob->main_stream->total_size - 1) - words)); \
  }
  PLACE ("isa", x_ix86_isa_flags) PLACE ("isa2", x_ix86_isa_flags2) PLACE ("flags", x_target_flags)
  PLACE ("arch", arch) PLACE ("tune", tune) PLACE ("fpmath", x_ix86_fpmath) PLACE ("branch_cost", branch_cost)
  printf ("},\n");
}

static void
print_names (const char *key, const char *const *names, int count)
{
  printf ("'%s': [", key);
  for (int i = 0; i < count; i++)
    printf ("'%s',", names[i]);
  printf ("],\n");
}

static void
probe (void *, void *)
{
  printf ("{'bytecode_major': %d,\n'machine_modes': %d,\n", LTO_major_version, NUM_MACHINE_MODES);
  print_tree_codes ();
  print_preloaded ();
  print_optimization_values ();
  print_target_words ();
  print_target_places ();
  printf ("'builtin_unreachable': %d,\n", BUILT_IN_UNREACHABLE);
  printf ("'omp_clauses': [");
  for (int i = 0; i < CLAUSE_COUNT; i++)
    printf ("('%s', %d),", omp_clause_code_name[i], omp_clause_num_ops[i]);
  printf ("],\n");
  print_names ("gimple_codes", gimple_code_name, LAST_AND_UNUSED_GIMPLE_CODE);
  printf ("'internal_fns': [");
  for (int i = 0; i < IFN_LAST; i++)
    printf ("'%s',", internal_fn_name ((internal_fn) i));
#define DEFCIFCODE(code, type, text) #code,
  static const char *const reasons[] = {
#include "cif-code.def"
  };
  printf ("],\n");
  print_names ("inline_failed", reasons, CIF_N_REASONS);
  gcc::pass_manager *passes = g->get_passes ();
  for (opt_pass *pass = passes->all_regular_ipa_passes; pass; pass = pass->next)
    if (!strcmp (pass->name, "inline"))
      printf ("'inline_pass': %d,\n", pass->static_pass_number);
  unsigned properties = PROP_ssa;
  for (opt_pass *pass = passes->all_lowering_passes; pass; pass = pass->next)
    properties |= pass->properties_provided;
  printf ("'lowered_properties': %u,\n}\n", properties | PROP_gimple_any);
  exit (0);
}

int
plugin_init (plugin_name_args *arguments, plugin_gcc_version *)
{
  register_callback (arguments->base_name, PLUGIN_ALL_IPA_PASSES_START, probe, NULL);
  return 0;
}
