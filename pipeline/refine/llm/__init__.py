"""The one client of a language model: an endpoint, an assistant's command line, or any program."""
