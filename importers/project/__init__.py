"""A project's code and documents."""
