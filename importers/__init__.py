"""One module per source. Importers recognise files and yield records; they store nothing."""
