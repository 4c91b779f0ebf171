"""The palace on disk. Only the standard library loads here, since hooks read it."""
