"""One module or folder per source, and `common` for what they share. Importers yield records and store nothing."""
