-- Derived.
CREATE VIRTUAL TABLE drawer_words USING fts5 (words, content = '', tokenize = 'porter unicode61');
