"""Walking a path, telling what each file is, and handing it to its source's importer."""
