-- The store writes segments itself and asks for the merges. Merging many at a time rewrites each word less often.
INSERT INTO words (words, rank) VALUES ('usermerge', 16);
INSERT INTO words (words, rank) VALUES ('automerge', 16);
INSERT INTO prose (prose, rank) VALUES ('usermerge', 16);
INSERT INTO prose (prose, rank) VALUES ('automerge', 16);
INSERT INTO prose (prose, rank) VALUES ('crisismerge', 32);
