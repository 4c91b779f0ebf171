"""Keeping a live chat's working memory up to date. Hooks run this, so nothing heavy may load here."""
