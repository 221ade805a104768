-- Which entries hold which runs of three characters. It stores neither text nor positions.
CREATE VIRTUAL TABLE search USING fts5 (
    text,
    content = '',
    contentless_delete = 1,
    detail = none,
    tokenize = 'trigram case_sensitive 1'
);
CREATE VIRTUAL TABLE search_trigrams USING fts5vocab (search, instance);

-- Entries of different sessions commit out of order, so a highest id would miss some.
CREATE TABLE unindexed (id INTEGER PRIMARY KEY);

CREATE TRIGGER entry_awaits_indexing AFTER INSERT ON entries
BEGIN
    INSERT INTO unindexed VALUES (new.id);
END;

INSERT INTO unindexed SELECT id FROM entries;

-- What deleted sessions referred to, until the files that nothing else needs are removed.
CREATE TABLE released_objects (hash TEXT PRIMARY KEY) WITHOUT ROWID;
