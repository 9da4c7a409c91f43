/* Finds the Python or conda package that owns a file. */
#ifndef GA_PACKAGE_METADATA_H
#define GA_PACKAGE_METADATA_H

#include "scan.h"

/* package_metadata.c */
enum { GA_MAX_METADATA_SIZE = 64 << 20 };

typedef enum {
  GA_METADATA_NONE,
  GA_METADATA_WHEEL,        /* NAME.dist-info/METADATA */
  GA_METADATA_WHEEL_RECORD, /* NAME.dist-info/RECORD */
  GA_METADATA_CONDA_INDEX,  /* info/index.json */
  GA_METADATA_CONDA_RECORD  /* conda-meta/NAME.json */
} ga_metadata_kind;

typedef struct ga_package_metadata {
  const char *path;
  ga_metadata_kind kind;
  const char *name, *version;  /* each may be NULL */
  ga_string_list requirements; /* lowercase requirement specifiers, excluding those of extras */
  ga_string_list files;        /* candidate binaries, relative to the package root */
  bool has_installer;          /* the metadata file was written by a package installer */
} ga_package_metadata;

ga_metadata_kind ga_classify_metadata_path(const char *path);
/* Parses `text`, the contents of the metadata file `path`. Does not set the result's `path`. */
ga_package_metadata *ga_parse_package_metadata(const char *path, const char *text);

/* package_index.c */
typedef struct {
  const char *name, *version; /* `version` may be NULL */
  const char *location; /* directory or archive that the package's file paths are relative to */
  ga_string_list requirements;
  bool is_conda;
  bool is_installed; /* if true, `requirements` are expected to be installed */
} ga_package;

typedef struct {
  ga_package **packages;
  int package_count;
  ga_hash_table package_by_metadata, package_by_file, package_by_root;
  ga_hash_table listed_directories;
  const char *last_directory, *last_real_directory;
} ga_package_index;

ga_package_index ga_create_package_index(const ga_scan *scan);
/* Returns NULL if no package owns `binary`. For a file on disk, reads the metadata in its parent
 * directories, which may be outside the input. */
const ga_package *ga_find_owning_package(ga_package_index *index, const ga_binary *binary);

/* requirements.c */
/* Returns the requirement of `package` that names `name`, or NULL. */
const char *ga_find_requirement(const ga_package *package, const char *name);
/* Returns the requirement of `package` that installs NVIDIA's library `file_name`, or NULL. Sets
 * *is_direct to true if the requirement is named after that library. */
const char *ga_find_supplying_requirement(const ga_package *package, const char *file_name,
                                          bool *is_direct);

#endif
