-- Look again at every agent's database, also if it has not changed: it may have tables that the last
-- release passed over. The cursors keep what is archived from being read twice.
UPDATE files SET stamp = '' WHERE checkpoint != '';
