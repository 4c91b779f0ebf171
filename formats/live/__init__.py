"""The small files that hooks keep for live chats, so that they never have to write to the database."""
