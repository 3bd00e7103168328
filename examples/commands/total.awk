# Reducer: adds up the numbers of each key. Appending "" compares keys as text.
BEGIN { FS = OFS = "\t" }
NR > 1 && $1 "" != key { print key, total; total = 0 }
{ key = $1 ""; total += $2 }
END { if (NR > 0) print key, total }
