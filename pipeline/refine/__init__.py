"""Having the user's own model write the wake-up file from a small dossier."""
