"""One module or folder per source, and `common` for what they share. Importers yield records and store nothing.

A new source is registered in `common/dispatch`: a web service's export in `exports.py`, and any other in `kinds.py`,
`recognising.py` and `readers.py`, and in `local_chats.py` if `mine --local` should find it.
"""
